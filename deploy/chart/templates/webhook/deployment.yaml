{{- if eq (include "jnlp-launcher.method" .) "webhook" }}
{{- $name := include "jnlp-launcher.webhookName" . }}
{{- $policy := include "jnlp-launcher.policySpec" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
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
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 2}
  selector:
    matchLabels:
      {{- include "jnlp-launcher.webhookLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "jnlp-launcher.webhookLabels" . | nindent 8 }}
        jnlp-launcher/inject: "false" # so that it never waits for itself
        sidecar.istio.io/inject: "false"
      annotations:
        checksum/policy: {{ sha256sum $policy }} # it reads the policy only when it starts
    spec:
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
          env:
            - {name: GOMEMLIMIT, value: 96MiB}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 128Mi}
          volumeMounts:
            - {name: policy, mountPath: /etc/jnlp-webhook/policy, readOnly: true}
            - {name: tls, mountPath: /etc/jnlp-webhook/tls, readOnly: true}
          {{- include "jnlp-launcher.securityContext" . | nindent 10 }}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}}}
        - {name: tls, secret: {secretName: {{ $name }}}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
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
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "jnlp-launcher.webhookLabels" . | nindent 6 }}
{{- end }}
