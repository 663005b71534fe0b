{{/* The agents' namespaces, as a JSON list. */}}
{{- define "jnlp-launcher.namespaces" -}}
{{ .Values.agentNamespaces | default (list .Release.Namespace) | toJson }}
{{- end }}

{{/* The start of the names of cluster-wide objects, which two releases must not share. */}}
{{- define "jnlp-launcher.clusterName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end }}

{{/* A value as text. toString would turn a large number into 1e+06. */}}
{{- define "jnlp-launcher.text" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{- define "jnlp-launcher.image" -}}
{{- $advice := "build images/injector/Dockerfile, push it, and name it in image.repository and image.tag" -}}
{{ required (print "injection needs an image: " $advice) .Values.image.repository }}:
{{- required (print "injection needs a tag: " $advice) (include "jnlp-launcher.text" .Values.image.tag) }}
{{- end }}

{{/* Image patterns as one regular expression, quoted for CEL. */}}
{{- define "jnlp-launcher.imageRegexp" -}}
{{- $patterns := list }}
{{- range . }}{{ $patterns = append $patterns (regexQuoteMeta . | replace "\\*" "[^/@]*") }}{{ end }}
{{- if $patterns }}{{ printf "(^|/)(%s)(:[^/@]+)?(@.+)?$" (join "|" $patterns) | toJson }}{{ else }}'^$'{{ end }}
{{- end }}
