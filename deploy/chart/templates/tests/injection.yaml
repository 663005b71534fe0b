{{/* Labels that satisfy injection.podSelector, as YAML. */}}
{{- define "jnlp-launcher.testLabels" -}}
{{- $selector := .Values.injection.podSelector | default dict }}
{{- $labels := include "jnlp-launcher.noMeshLabels" . | fromYaml }}
{{- range $selector.matchExpressions }}
{{- if and (eq .operator "Exists") (not (hasKey $labels .key)) }}
{{- $_ := set $labels .key "helm-test" }}
{{- else if eq .operator "In" }}
{{- $key := .key }}
{{- $values := .values }}
{{- range $selector.matchExpressions }}
{{- if and (eq .key $key) (eq .operator "NotIn") }}
{{- range .values }}{{ $values = without $values . }}{{ end }}
{{- end }}
{{- end }}
{{- $_ := set $labels $key (include "jnlp-launcher.text" (first $values)) }}
{{- end }}
{{- end }}
{{- range $key, $value := $selector.matchLabels }}
{{- $_ := set $labels $key (include "jnlp-launcher.text" $value) }}
{{- end }}
{{- toJson $labels }}
{{- end }}

{{- if .Values.injection.enabled }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- /* The first pods show that each account can pull the image, and give the API server time to load the policy. */}}
{{- $accounts := $.Values.serviceAccounts | default (list "default") }}
{{- range $i, $account := append $accounts (first $accounts) }}
{{- $test := lt $i (len $accounts) | ternary (print "pull-as-" $account) "injection" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-test-{{ $test }}
  namespace: {{ quote $namespace }}
  labels: {{ include "jnlp-launcher.testLabels" $ }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: {{ quote $i }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    {{- include "jnlp-launcher.noMeshAnnotations" $ | nindent 4 }}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  nodeSelector: {kubernetes.io/os: linux}
  serviceAccountName: {{ quote $account }}
  {{- include "jnlp-launcher.ownPodSpec" $ | nindent 2 }}
  volumes:
    - {name: scratch, emptyDir: {}}
  containers:
    - name: test
      image: {{ include "jnlp-launcher.image" $ | quote }}
      imagePullPolicy: IfNotPresent
      workingDir: /scratch
      volumeMounts:
        - {name: scratch, mountPath: /scratch}
      {{- if ne $test "injection" }}
      args: [sidecar, 2s]
      {{- else }}
      env:
        - {name: JENKINS_SECRET, value: none}
        - name: STATUS
          valueFrom:
            fieldRef: {fieldPath: "metadata.labels['jnlp-launcher/status']"}
      {{- if eq (include "jnlp-launcher.percent" $) "100" }}
      # The image has no sleep, so this succeeds only if the launcher is injected.
      command: [sleep, "0"]
      {{- else }}
      # This pod may rightly be left out. The command fails for an empty directory name, so it needs the policy's label.
      command: [/jnlp-launcher, install, $(STATUS)]
      {{- end }}
      {{- end }}
      {{- include "jnlp-launcher.smallContainer" $ | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
