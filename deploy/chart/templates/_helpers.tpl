{{/* The agents' namespaces, as a JSON list. */}}
{{- define "jnlp-launcher.namespaces" -}}
{{ .Values.agentNamespaces | default (list .Release.Namespace) | toJson }}
{{- end }}

{{/* The start of the names of cluster-wide objects, which two releases must not share. */}}
{{- define "jnlp-launcher.clusterName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end }}

{{/* "true" if the Role lets a pod evict or delete itself. */}}
{{- define "jnlp-launcher.podsEndThemselves" -}}
{{ if has .Values.permissions (list "self-delete" "delete") }}true{{ end }}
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

{{/* The names of the pull secrets, as a JSON list. A value may be a name, or an object with a name. */}}
{{- define "jnlp-launcher.pullSecrets" -}}
{{- $names := list }}
{{- range .Values.imagePullSecrets }}
{{- if kindIs "string" . }}
{{- $names = append $names . }}
{{- else }}
{{- $names = append $names .name }}
{{- end }}
{{- end }}
{{- $names | uniq | toJson }}
{{- end }}

{{/* The fields that each of the chart's own pods has in its spec. */}}
{{- define "jnlp-launcher.ownPodSpec" -}}
automountServiceAccountToken: false
enableServiceLinks: false
nodeSelector: {kubernetes.io/os: linux}
{{- with dig "ownPods" "tolerations" list .Values.AsMap }}
tolerations: {{ toJson . }}
{{- end }}
{{- with include "jnlp-launcher.pullSecrets" . | fromJsonArray }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What restricted Pod Security asks of each of the chart's own containers. */}}
{{- define "jnlp-launcher.securityContext" -}}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* The same, with the resources that a quota asks for, for a container that only runs for a moment. */}}
{{- define "jnlp-launcher.smallContainer" -}}
resources: {{ dig "ownPods" "resources" dict .Values.AsMap | default (dict "limits" (dict "cpu" "100m" "memory" "128Mi")) | toJson }}
{{ include "jnlp-launcher.securityContext" . }}
{{- end }}
