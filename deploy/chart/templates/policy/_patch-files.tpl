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
{{- $ours := print "variables.dir + '-files/" $path "'" }}
{{- if eq $name "LAUNCHER_CA_FILE" }}
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents" $name $ours) }}
{{- else }}
{{- /* The chart's hooks come after the others: those that the template names, or else the settings, or else the image's. */}}
{{- $others := get ($.Values.settings | default dict) $name | default (print "/etc/jnlp-launcher/" $path) }}
{{- $both := print (toJson $others) " + ':' + " $ours }}
{{- $index := print "variables.env[c.name].lastIndexOf('" $name "')" }}
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents" $name $both) }} +
variables.agents.filter(c, {{ $index }} >= 0 && has(c.env[{{ $index }}].value)).map(c,
  JSONPatch{op: 'replace', path: variables.path[c.name] + '/env/' + string({{ $index }}) + '/value',
    value: c.env[{{ $index }}].value + ':' + {{ $ours }}})
{{- end }}
{{- end }}
{{- end }}
{{- end }}
