{{- /* The hooks and the CA bundle, which injection mounts into the agent's container. */}}
{{- $files := include "jnlp-launcher.files" . | fromJson }}
{{- if and .Values.injection.enabled $files }}
{{- if and .Values.caBundle (not (contains "-----BEGIN CERTIFICATE-----" .Values.caBundle)) }}
{{- fail "caBundle holds no PEM certificate. Give the file's content, not its path or base64: --set-file caBundle=ca.pem" }}
{{- end }}
{{- if and .Values.caBundle (get (.Values.settings | default dict) "LAUNCHER_CA_FILE") }}
{{- fail "caBundle and settings.LAUNCHER_CA_FILE both name the certificates to trust. Remove one of them." }}
{{- end }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-files
  namespace: {{ quote $namespace }}
data:
  {{- range $path, $content := $files }}
  {{ replace "/" "." $path }}: {{ toJson $content }}
  {{- end }}
{{- end }}
{{- end }}
