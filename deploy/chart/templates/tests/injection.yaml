{{- if .Values.injection.enabled }}
{{- range include "jnlp-launcher.namespaces" . | fromJsonArray }}
---
# The injector image has no sleep, so this pod succeeds only if the image can be pulled and the launcher is injected.
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-test
  namespace: {{ quote . }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  nodeSelector: {kubernetes.io/os: linux}
  containers:
    - name: test
      image: {{ include "jnlp-launcher.image" $ | quote }}
      command: [sleep, "0"]
      env:
        - {name: JENKINS_SECRET, value: none}
      resources:
        limits: {cpu: 100m, memory: 64Mi}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
{{- end }}
{{- end }}
