{{/* A value as a CEL literal. Each member is dyn, since the members of a literal must all have one type. */}}
{{- define "jnlp-launcher.policy.literal" -}}
{{- if kindIs "map" . -}}
{ {{- range $key, $value := . }}{{ toJson $key }}: dyn({{ include "jnlp-launcher.policy.literal" $value }}), {{ end -}} }
{{- else if kindIs "slice" . -}}
[ {{- range . }}dyn({{ include "jnlp-launcher.policy.literal" . }}), {{ end -}} ]
{{- else -}}
{{ toJson . }}
{{- end }}
{{- end }}

{{/* Gives the shared jar cache to the agent's container, unless the template names one itself. */}}
{{- define "jnlp-launcher.patch.jarCache" -}}
{{- $cache := .Values.jarCache | default dict }}
{{- $takers := "variables.agents.filter(c, !('LAUNCHER_JAR_CACHE' in variables.env[c.name]))" }}
{{- if not $cache.volume -}}
[]
{{- else -}}
(size({{ $takers }}) == 0 ? [] : [
  JSONPatch{op: 'add', path: '/spec/volumes/-', value: {
    {{- range $source, $fields := omit $cache.volume "name" }}
    {{ toJson $source }}: dyn({{ include "jnlp-launcher.policy.literal" $fields }}),
    {{- end }}
    'name': dyn(variables.name + '-jars')
  }}
]) +
{{ $takers }}.map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/volumeMounts/-', value: {
    {{- with $cache.subPath }}
    'subPath': {{ toJson . }},
    {{- end }}
    'name': variables.name + '-jars',
    'mountPath': variables.dir + '-jars'
  }}) +
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents" "LAUNCHER_JAR_CACHE" "variables.dir + '-jars'") }}
{{- end }}
{{- end }}
