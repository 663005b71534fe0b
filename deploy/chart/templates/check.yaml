{{- /*
Before an install or an upgrade, Jobs get the binary as an agent pod would. If one fails, Helm changes nothing.
Helm's error shows little more than a Job's name, so each name says what its failure means.

A Job needs an image, a node and room in the quota, and an incident may have taken any of them.
So a Job runs only if what it tests has changed. This ConfigMap records what is in use.
*/}}
{{- if include "jnlp-launcher.injects" . }}
{{- $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray | first }}
{{- $image := include "jnlp-launcher.image" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-checked
  namespace: {{ quote .Release.Namespace }}
data: {{ include "jnlp-launcher.toCheck" . }}
{{- range $i, $check := include "jnlp-launcher.checks" . | fromJsonArray }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name | trunc 20 | replace "." "-" }}-{{ $check.name }}
  namespace: {{ quote $namespace }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: {{ sub $i 3 | quote }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 270 # with the wait for a new node, and within Helm's own five minutes
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        jnlp-launcher/inject: "false"
        {{- include "jnlp-launcher.noMeshLabels" $ | nindent 8 }}
      annotations:
        {{- include "jnlp-launcher.noMeshAnnotations" $ | nindent 8 }}
    spec:
      restartPolicy: Never
      activeDeadlineSeconds: 75 # from the moment at which a node has the pod
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      {{- /* The agents' account may have the pull secret. At the first install it may not exist yet. */}}
      {{- with $.Values.serviceAccounts }}
      {{- if lookup "v1" "ServiceAccount" $namespace (first .) }}
      serviceAccountName: {{ first . | quote }}
      {{- end }}
      {{- end }}
      {{- include "jnlp-launcher.ownPodSpec" $ | nindent 6 }}
      {{- if and $check.usesVolume (include "jnlp-launcher.usesImageVolume" $) }}
      volumes:
        - {name: launcher, image: {reference: {{ quote $image }}, pullPolicy: IfNotPresent}}
      {{- else if $check.usesVolume }}
      volumes:
        - {name: launcher, emptyDir: {}}
      initContainers:
        - name: install
          image: {{ quote $image }}
          imagePullPolicy: IfNotPresent
          args: [install, /launcher]
          volumeMounts: [{name: launcher, mountPath: /launcher}]
          {{- include "jnlp-launcher.smallContainer" $ | nindent 10 }}
      {{- end }}
      containers:
        - name: check
          image: {{ quote $image }}
          imagePullPolicy: IfNotPresent
          command: {{ toJson $check.command }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- if $check.usesVolume }}
          volumeMounts: [{name: launcher, mountPath: /launcher, readOnly: true}]
          {{- end }}
          {{- with $check.settings }}
          env:
            {{- range $name, $value := . }}
            - {name: {{ $name }}, value: {{ toJson $value }}}
            {{- end }}
          {{- end }}
          {{- include "jnlp-launcher.smallContainer" $ | nindent 10 }}
{{- end }}
{{- end }}
