{{- if .Values.injection.enabled }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- /*
The first pod shows that the image can be pulled, and gives the API server time to load the policy.
The image has no sleep, so the second succeeds only if the launcher is injected.
*/}}
{{- range $i, $test := list "pull" "injection" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-test-{{ $test }}
  namespace: {{ quote $namespace }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: {{ quote $i }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  nodeSelector: {kubernetes.io/os: linux}
  containers:
    - name: test
      image: {{ include "jnlp-launcher.image" $ | quote }}
      {{- if eq $test "pull" }}
      args: [sidecar, 2s]
      {{- else }}
      command: [sleep, "0"]
      env:
        - {name: JENKINS_SECRET, value: none}
      {{- end }}
      resources:
        limits: {cpu: 100m, memory: 64Mi}
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
{{- end }}
{{- end }}
{{- end }}
