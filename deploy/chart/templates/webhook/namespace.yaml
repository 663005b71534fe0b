{{- /* A Jenkinsfile can mount any Secret of the agents' namespace, and give its pod the labels that a Service selects. */}}
{{- if eq (include "jnlp-launcher.method" .) "webhook" }}
{{- $namespace := include "jnlp-launcher.webhookNamespace" . }}
{{- if has $namespace (include "jnlp-launcher.namespaces" . | fromJsonArray) }}
{{- fail (printf "agents run in %s, so a build could pose as a webhook there. Set webhook.namespace to another namespace." $namespace) }}
{{- end }}
{{- $deployment := lookup "apps/v1" "Deployment" $namespace (include "jnlp-launcher.webhookName" .) }}
{{- if not (include "jnlp-launcher.isFree" (list . $deployment)) }}
{{- fail (printf "%s has the webhook of another release named %s. Set webhook.namespace to another namespace." $namespace .Release.Name) }}
{{- end }}

{{- if ne $namespace .Release.Namespace }}
{{- if include "jnlp-launcher.isFree" (list . (lookup "v1" "Namespace" "" $namespace)) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  annotations:
    # It may hold objects of others. And while it was being deleted, injection could not be turned on again.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{- /* No one can put a pull secret into a namespace that does not exist yet. */}}
{{- range $name := include "jnlp-launcher.pullSecrets" . | fromJsonArray }}
{{- $original := lookup "v1" "Secret" $.Release.Namespace $name }}
{{- if and $original (include "jnlp-launcher.isFree" (list $ (lookup "v1" "Secret" $namespace $name))) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
type: {{ $original.type }}
data: {{ toJson $original.data }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
