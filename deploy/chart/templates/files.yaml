{{/* Fails unless each certificate of a PEM bundle is whole. A damaged one would stop every agent. */}}
{{- define "jnlp-launcher.checkBundle" -}}
{{- $certificates := splitList "-----BEGIN CERTIFICATE-----" . | rest }}
{{- if not $certificates }}
{{- fail "caBundle holds no PEM certificate. Give the file's content, not its path or base64: --set-file caBundle=ca.pem" }}
{{- end }}
{{- range $i, $text := $certificates }}
{{- $der := splitList "-----END CERTIFICATE-----" $text | first | nospace | b64dec }}
{{- /* A certificate starts with its own length, in one byte or in two. */}}
{{- $starts := list (printf "3081%02x" (sub (len $der) 3)) (printf "3082%04x" (sub (len $der) 4)) }}
{{- $start := printf "%x" $der | regexFind "^(3081..|3082....)" }}
{{- if not (and (contains "-----END CERTIFICATE-----" $text) (has $start $starts)) }}
{{- fail (printf "certificate %d of caBundle is damaged or cut off" (add1 $i)) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The hooks and the CA bundle, which injection mounts into the agent's container. */}}
{{- $files := include "jnlp-launcher.files" . | fromJson }}
{{- if and .Values.injection.enabled $files }}
{{- with .Values.caBundle }}{{ include "jnlp-launcher.checkBundle" . }}{{ end }}
{{- if and .Values.caBundle (get (.Values.settings | default dict) "LAUNCHER_CA_FILE") }}
{{- fail "caBundle and settings.LAUNCHER_CA_FILE both name the certificates to trust. Remove one of them." }}
{{- end }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "jnlp-launcher.filesName" $ }}
  namespace: {{ quote $namespace }}
  labels:
    jnlp-launcher/files: {{ quote $.Release.Name }}
  annotations:
    # Pods that exist still need it after an upgrade or an uninstall.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
data:
  {{- range $path, $content := $files }}
  {{ replace "/" "." $path }}: {{ toJson $content }}
  {{- end }}
{{- end }}
{{- end }}
