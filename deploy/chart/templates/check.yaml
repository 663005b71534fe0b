{{- /*
Before an install or an upgrade, two Jobs get the binary as an agent pod would. If one fails, Helm changes nothing.
Helm's error shows little more than a Job's name, so each name says what its failure means.
*/}}
{{- if and .Values.injection.enabled (ne (.Values.injection.mode | default "enforce") "audit") }}
{{- $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray | first }}
{{- $image := include "jnlp-launcher.image" . }}
{{- $imageVolume := include "jnlp-launcher.usesImageVolume" . }}

{{- /* An image from before the shims cannot run the first command. */}}
{{- $checks := list
  (dict "name" ($imageVolume | empty | ternary "image-missing-or-too-old" "image-missing-too-old-or-no-image-volumes")
    "command" (list "/launcher/shims/sleep" "0") "settings" dict)
  (dict "name" "settings-not-valid-see-log"
    "command" (list "/launcher/jnlp-launcher" "check" "--settings") "settings" .Values.settings)
}}
{{- range $i, $check := $checks }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name | trunc 20 | replace "." "-" }}-{{ $check.name }}
  namespace: {{ quote $namespace }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: {{ sub $i 2 | quote }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 75
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        jnlp-launcher/inject: "false"
        sidecar.istio.io/inject: "false" # a mesh's proxy would keep the Job from ending
      annotations:
        linkerd.io/inject: disabled
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      {{- /* The agents' account may have the pull secret. At the first install it may not exist yet. */}}
      {{- with $.Values.serviceAccounts }}
      {{- if lookup "v1" "ServiceAccount" $namespace (first .) }}
      serviceAccountName: {{ first . | quote }}
      {{- end }}
      {{- end }}
      {{- include "jnlp-launcher.ownPodSpec" $ | nindent 6 }}
      volumes:
        - name: launcher
          {{- if $imageVolume }}
          image: {reference: {{ quote $image }}, pullPolicy: IfNotPresent}
          {{- else }}
          emptyDir: {}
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
          volumeMounts: [{name: launcher, mountPath: /launcher, readOnly: true}]
          {{- with $check.settings }}
          env:
            {{- range $name, $value := . }}
            - {name: {{ $name }}, value: {{ include "jnlp-launcher.text" $value | toJson }}}
            {{- end }}
          {{- end }}
          {{- include "jnlp-launcher.smallContainer" $ | nindent 10 }}
{{- end }}
{{- end }}
