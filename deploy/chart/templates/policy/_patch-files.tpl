{{/* The settings that lead to the chart's files, as a JSON object of names and paths in the volume. */}}
{{- define "jnlp-launcher.fileSettings" -}}
{{- $hooks := .Values.hooks | default dict }}
{{- $settings := dict }}
{{- if $hooks.cleanup }}{{ $_ := set $settings "LAUNCHER_HOOKS_DIR" "cleanup.d" }}{{ end }}
{{- if $hooks.start }}{{ $_ := set $settings "LAUNCHER_START_HOOKS_DIR" "start.d" }}{{ end }}
{{- if .Values.caBundle }}{{ $_ := set $settings "LAUNCHER_CA_FILE" "ca.pem" }}{{ end }}
{{- toJson $settings }}
{{- end }}

{{/* Gives the hooks and the CA bundle to the agent's container. */}}
{{- define "jnlp-launcher.patch.files" -}}
{{- $files := include "jnlp-launcher.files" . | fromJson }}
{{- if not $files -}}
[]
{{- else -}}
(size(variables.agents) == 0 ? [] : [JSONPatch{op: 'add', path: '/spec/volumes/-', value: Object.spec.volumes{
  name: variables.name + '-files',
  configMap: Object.spec.volumes.configMap{
    name: '{{ include "jnlp-launcher.filesName" . }}',
    optional: true, // a pod must start even if someone has removed it
    defaultMode: 365, // 0555
    items: [
      {{- range $path, $_ := $files }}
      Object.spec.volumes.configMap.items{key: '{{ replace "/" "." $path }}', path: '{{ $path }}'},
      {{- end }}
    ]
  }
}}]) +
variables.agents.map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/volumeMounts/-',
  value: {'name': variables.name + '-files', 'mountPath': variables.dir + '-files'}})
{{- range $name, $path := include "jnlp-launcher.fileSettings" . | fromJson }} +
{{- $ours := printf "variables.dir + '-files/%s'" $path }}
{{- if eq $name "LAUNCHER_CA_FILE" }}
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents" $name $ours) }}
{{- else }}
{{- $others := get ($.Values.settings | default dict) $name | default (print "/etc/jnlp-launcher/" $path) }}
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents" $name (printf "%s + %s" (print $others ":" | toJson) $ours)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Adds the chart's hooks to the directories that a template names itself. */}}
{{- define "jnlp-launcher.patch.ownHookDirs" -}}
{{- range $name, $path := omit (include "jnlp-launcher.fileSettings" . | fromJson) "LAUNCHER_CA_FILE" -}}
{{- $own := printf "c.env[variables.env[c.name].lastIndexOf('%s')]" $name -}}
variables.agents.filter(c, '{{ $name }}' in variables.env[c.name] && has({{ $own }}.value)).map(c,
  JSONPatch{op: 'replace', path: {{ include "jnlp-launcher.patch.variablePath" $name }} + '/value',
    value: {{ $own }}.value + ':' + variables.dir + '-files/{{ $path }}'}) +
{{ end -}}
[]
{{- end }}
