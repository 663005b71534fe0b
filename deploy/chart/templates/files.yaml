{{- /* Helm stores the values in the release's namespace, so this holds with injection off too. */}}
{{- with .Values.caBundle }}{{ include "jnlp-launcher.checkBundle" . }}{{ end }}

{{- if and (dig "jarCache" "volume" dict .Values.AsMap) (get (.Values.settings | default dict) "LAUNCHER_JAR_CACHE") }}
{{- fail "jarCache.volume and settings.LAUNCHER_JAR_CACHE both name the directory for jars. Remove one of them." }}
{{- end }}

{{- /* The hooks and the CA bundle, which injection mounts into the agent's container. */}}
{{- $files := include "jnlp-launcher.files" . | fromJson }}
{{- if and .Values.injection.enabled $files }}
{{- if and .Values.caBundle (get (.Values.settings | default dict) "LAUNCHER_CA_FILE") }}
{{- fail "caBundle and settings.LAUNCHER_CA_FILE both name the certificates to trust. Remove one of them." }}
{{- end }}
{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- /* One that a release in another namespace has left has the same files, since it has the same name. */}}
{{- if include "jnlp-launcher.isFree" (list $ (lookup "v1" "ConfigMap" $namespace (include "jnlp-launcher.filesName" $))) }}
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
{{- end }}
