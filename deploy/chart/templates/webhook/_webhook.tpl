{{/* The name of the webhook's Deployment, Service, ConfigMap and service account. */}}
{{- define "jnlp-launcher.webhookName" -}}
{{ .Release.Name | replace "." "-" }}-webhook
{{- end }}

{{/* The name of its configuration and its ClusterRole. */}}
{{- define "jnlp-launcher.webhookClusterName" -}}
{{ include "jnlp-launcher.clusterName" . }}.webhook
{{- end }}

{{- define "jnlp-launcher.webhookNamespace" -}}
{{- $default := .Release.Namespace }}
{{- if has $default (include "jnlp-launcher.namespaces" . | fromJsonArray) }}
{{- $default = print (replace "." "-" .Release.Name) "-system" }}
{{- end }}
{{- dig "webhook" "namespace" "" .Values.AsMap | default $default }}
{{- end }}

{{- define "jnlp-launcher.webhookImage" -}}
{{- $image := dig "webhook" "image" dict .Values.AsMap }}
{{- $injector := include "jnlp-launcher.image" . }}
{{- $repository := $image.repository }}
{{- if and (not $repository) (hasSuffix "-injector" .Values.image.repository) }}
{{- $repository = print (trimSuffix "-injector" .Values.image.repository) "-webhook" }}
{{- end }}
{{- if not $repository }}
{{- fail (printf "the webhook's image cannot be derived from %s, whose name does not end in -injector. Set webhook.image.repository." $injector) }}
{{- end }}
{{- /* The injector's digest is not the webhook's. */}}
{{- $tag := $image.tag | default (include "jnlp-launcher.text" .Values.image.tag | splitList "@" | first) }}
{{- $repository }}:{{ include "jnlp-launcher.text" $tag }}
{{- end }}

{{- define "jnlp-launcher.webhookLabels" -}}
app.kubernetes.io/name: jnlp-webhook
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}
