{{- if eq (include "jnlp-launcher.method" .) "webhook" }}
{{- $name := include "jnlp-launcher.webhookName" . }}
{{- $namespace := include "jnlp-launcher.webhookNamespace" . }}
{{- $webhook := .Values.webhook | default dict }}
{{- $port := $webhook.port | default 8443 | int }}
{{- $policy := include "jnlp-launcher.policySpec" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
data:
  policy.yaml: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    spec:
      {{- $policy | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
spec:
  replicas: {{ $webhook.replicas | default 2 | int }}
  strategy:
    {{- if $webhook.hostNetwork }}
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0} # a new pod may need the port of an old one
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 2}
    {{- end }}
  selector:
    matchLabels:
      {{- include "jnlp-launcher.webhookLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "jnlp-launcher.webhookLabels" . | nindent 8 }}
        jnlp-launcher/inject: "false" # so that it never waits for itself
        {{- include "jnlp-launcher.noMeshLabels" . | nindent 8 }}
      annotations:
        {{- include "jnlp-launcher.noMeshAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      nodeSelector: {{ merge (dict) ($webhook.nodeSelector | default dict) (dict "kubernetes.io/os" "linux") | toJson }}
      {{- with $webhook.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if $webhook.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- include "jnlp-launcher.ownPodSpec" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "jnlp-launcher.webhookLabels" . | nindent 14 }}
      containers:
        - name: webhook
          image: {{ include "jnlp-launcher.webhookImage" . | quote }}
          imagePullPolicy: IfNotPresent
          command: [/jnlp-webhook]
          args:
            - -listen=:{{ $port }}
            - -namespace={{ $namespace }}
            - -name={{ $name }}
            {{- if not $webhook.certManager }}
            - -configuration={{ include "jnlp-launcher.webhookClusterName" . }}
            {{- end }}
          env:
            - {name: GOMEMLIMIT, value: 96MiB}
          ports:
            - {name: https, containerPort: {{ $port }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          {{- with $webhook.resources }}
          resources: {{ toJson . }}
          {{- else }}
          resources:
            requests: {cpu: 250m, memory: 64Mi}
            limits: {cpu: "1", memory: 128Mi}
          {{- end }}
          volumeMounts:
            - {name: policy, mountPath: /etc/jnlp-webhook/policy, readOnly: true}
            {{- if $webhook.certManager }}
            - {name: tls, mountPath: /etc/jnlp-webhook/tls, readOnly: true}
            {{- end }}
          {{- include "jnlp-launcher.securityContext" . | nindent 10 }}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}}}
        {{- if $webhook.certManager }}
        - {name: tls, secret: {secretName: {{ $name }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
spec:
  selector:
    {{- include "jnlp-launcher.webhookLabels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "jnlp-launcher.webhookLabels" . | nindent 6 }}
{{- end }}
