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

{{/* Given the root and the result of a lookup: "true" if there is no such object, or if it is this release's. */}}
{{- define "jnlp-launcher.isFree" -}}
{{- $release := (first .).Release }}
{{- $annotations := dig "metadata" "annotations" dict (last .) }}
{{- $owner := list (get $annotations "meta.helm.sh/release-name") (get $annotations "meta.helm.sh/release-namespace") }}
{{- if or (not (last .)) (deepEqual $owner (list $release.Name $release.Namespace)) }}true{{ end }}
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
enableServiceLinks: false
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

{{/* A mesh's proxy would keep a pod from ending, or stand between the API server and the webhook. */}}
{{- define "jnlp-launcher.noMeshLabels" -}}
sidecar.istio.io/inject: "false"
istio.io/dataplane-mode: none
kuma.io/sidecar-injection: disabled
{{- end }}

{{- define "jnlp-launcher.noMeshAnnotations" -}}
linkerd.io/inject: disabled
consul.hashicorp.com/connect-inject: "false"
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
