{{- if .Values.injection.enabled }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- /*
The first pods show that each account can pull the image, and give the API server time to load the policy.
The image has no sleep, so the last succeeds only if the launcher is injected.
*/}}
{{- $accounts := $.Values.serviceAccounts | default (list "default") }}
{{- range $i, $account := append $accounts (first $accounts) }}
{{- $test := lt $i (len $accounts) | ternary (print "pull-as-" $account) "injection" }}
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
  serviceAccountName: {{ quote $account }}
  automountServiceAccountToken: false
  nodeSelector: {kubernetes.io/os: linux}
  containers:
    - name: test
      image: {{ include "jnlp-launcher.image" $ | quote }}
      {{- if ne $test "injection" }}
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
