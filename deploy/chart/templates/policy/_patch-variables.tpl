{{/* Adds a variable to the containers that lack it. It takes a list: the containers, the name, and the value in CEL. */}}
{{- define "jnlp-launcher.patch.addVariable" -}}
{{ index . 0 }}.filter(c, !('{{ index . 1 }}' in variables.env[c.name])).map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: {'name': '{{ index . 1 }}', 'value': {{ index . 2 }}}})
{{- end }}

{{/*
The kubelet expands variables in their order, and of two with one name it keeps the last.
So a template's own JENKINS_JAVA_BIN stays where it is, and is saved for the launcher before ours hides it.
*/}}
{{- define "jnlp-launcher.patch.javaVariable" -}}
variables.agents
  .filter(c, variables.shape[c.name] == 'variable' && ('JENKINS_JAVA_BIN' in variables.env[c.name] || has(c.envFrom)))
  .map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: {'name': 'JNLP_JAVA_BIN', 'value': '$(JENKINS_JAVA_BIN)'}}) +
variables.agents
  .filter(c, variables.shape[c.name] == 'variable')
  .map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: {'name': 'JENKINS_JAVA_BIN', 'value': variables.initDir + '/java/bin/java'}})
{{- end }}

{{/* The containers that get one of the chart's settings, in CEL. It takes a list: the chart's context, and the name. */}}
{{- define "jnlp-launcher.patch.takers" -}}
{{- $name := index . 1 }}
{{- if has $name (list "LAUNCHER_SELF_DELETE" "LAUNCHER_KIND_CLEANUP" "LAUNCHER_HOLD_ON_FAILURE") }}
{{- /* Sidecars follow the agent in these, unless they have a value themselves. */ -}}
variables.injected.filter(c, !('{{ $name }}' in variables.env[variables.agent.name]))
{{- if eq $name "LAUNCHER_SELF_DELETE" }}.filter(c, !(c in variables.keepsPod)){{ end }}
{{- else if eq $name "LAUNCHER_JAVA_BIN" -}}
variables.agents.filter(c, !('JENKINS_JAVA_BIN' in variables.env[c.name]))
{{- else if hasKey (include "jnlp-launcher.fileSettings" (first .) | fromJson) $name }}
{{- /* The agent gets this one together with the files. */ -}}
variables.sidecars
{{- else -}}
variables.injected
{{- end }}
{{- end }}

{{- define "jnlp-launcher.patch.variables" -}}
{{- $add := "jnlp-launcher.patch.addVariable" -}}
{{ include $add (list "variables.injected" "JNLP_LAUNCHER" "variables.dir + '/jnlp-launcher'") }} +
{{ include $add (list "variables.injected" "LAUNCHER_GRACE_PERIOD" "string(variables.gracePeriod)") }} +
{{ include $add (list "variables.agents.filter(c, variables.expected != '')" "LAUNCHER_SIDECARS" "variables.expected") }} +
variables.keepsPod.map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
  value: {'name': 'LAUNCHER_SELF_DELETE', 'value': 'never'}}) +
{{- range $name, $value := .Values.settings }}
{{- $takers := include "jnlp-launcher.patch.takers" (list $ $name) }}
{{ include $add (list $takers $name (include "jnlp-launcher.text" $value | toJson)) }} +
{{- end }}
// A job's name is in this URL. In a plain value, the kubelet would expand any $(NAME) there.
variables.injected
  .filter(c, object.metadata.?annotations.?buildUrl.hasValue() && !('LAUNCHER_BUILD_URL' in variables.env[c.name]))
  .map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: Object.spec.containers.env{
      name: 'LAUNCHER_BUILD_URL',
      valueFrom: Object.spec.containers.env.valueFrom{
        fieldRef: {'apiVersion': 'v1', 'fieldPath': "metadata.annotations['buildUrl']"}
      }
    }})
{{- end }}
