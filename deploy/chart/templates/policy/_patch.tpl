{{/*
The changes, as one list of JSON patches. Each part below gives a list.

A list of typed objects as a value panics the API server, which then refuses the pod whatever failurePolicy says.
So a missing list is first added empty, and is then appended to. Inside a typed object, a plain map may hold only strings.
*/}}
{{- define "jnlp-launcher.policy.patch" -}}
{{ include "jnlp-launcher.patch.status" . }} +
(variables.status != 'injected' ? [] :
  {{- include "jnlp-launcher.patch.emptyLists" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.commands" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.ownHookDirs" . | nindent 2 }} +
  {{- /* This may remove a variable, so no later part refers to one by its position. */}}
  {{- include "jnlp-launcher.patch.javaVariable" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.state" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.variables" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.files" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.pod" . | nindent 2 }} +
  {{- /* This comes last, since it moves the other init containers. */}}
  {{- include "jnlp-launcher.patch.binary" . | nindent 2 }}
)
{{- end }}

{{- define "jnlp-launcher.patch.status" -}}
(has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
[
  JSONPatch{op: 'add', path: '/metadata/labels/jnlp-launcher~1status', value: variables.status},
  JSONPatch{op: 'add', path: '/metadata/annotations/jnlp-launcher~1containers', value: variables.containersAnnotation},
  JSONPatch{op: 'add', path: '/metadata/annotations/jnlp-launcher~1image', value: {{ include "jnlp-launcher.image" . | toJson }}}
]
{{- end }}

{{- define "jnlp-launcher.patch.emptyLists" -}}
(has(object.spec.volumes) ? [] : [JSONPatch{op: 'add', path: '/spec/volumes', value: []}]) +
variables.sharing.filter(path, !has(variables.sharing[path].volumeMounts)).map(path,
  JSONPatch{op: 'add', path: path + '/volumeMounts', value: []}) +
variables.sharing.filter(path, !has(variables.sharing[path].env)).map(path,
  JSONPatch{op: 'add', path: path + '/env', value: []})
{{- end }}

{{- define "jnlp-launcher.patch.commands" -}}
variables.injected.filter(c, variables.shape[c.name] == 'waiting-command').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command', value: [variables.binary, 'sidecar']}) +
variables.injected.filter(c, variables.shape[c.name] == 'waiting-command').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/args',
    value: variables.program[c.name] == 'sleep' ? [variables.words[c.name][1]] : []}) +
variables.injected.filter(c, variables.shape[c.name] == 'waiting-arguments').map(c,
  JSONPatch{op: 'replace', path: variables.path[c.name] + '/args/0',
    value: variables.dir + '/shims/' + variables.program[c.name]}) +
variables.injected.filter(c, variables.shape[c.name] == 'waiting-script').map(c,
  JSONPatch{op: 'replace',
    path: variables.path[c.name] +
      (has(c.args) ? '/args/' + string(size(c.args) - 1) : '/command/' + string(size(c.command) - 1)),
    value:
      variables.script[c.name].substring(0, size(variables.script[c.name]) - size(variables.lastCommand[c.name])) +
      'exec ' + variables.binary + ' sidecar' +
      variables.lastCommand[c.name].find('[ \t]{{ include "jnlp-launcher.policy.duration" . }}\\b')}) +
variables.injected.filter(c, variables.shape[c.name] == 'agent-command').map(c,
  JSONPatch{op: 'replace', path: variables.path[c.name] + '/command/0', value: variables.binary}) +
variables.injected.filter(c, variables.shape[c.name] == 'agent-entrypoint').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command', value: [variables.binary]}) +
variables.injected.filter(c, variables.shape[c.name].startsWith('dind-')).map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command',
    value: [variables.binary, 'sidecar', '--'] + c.?command.orValue(['dockerd-entrypoint.sh'])})
{{- end }}

{{/*
A template's own JENKINS_JAVA_BIN becomes LAUNCHER_JAVA_BIN. If it has that too, the first is dropped.
Of two variables with one name, the kubelet takes the last.
*/}}
{{- define "jnlp-launcher.patch.javaVariable" -}}
variables.agents.filter(c, variables.shape[c.name] == 'agent-variable' && 'JENKINS_JAVA_BIN' in variables.env[c.name]).map(c,
  'LAUNCHER_JAVA_BIN' in variables.env[c.name]
    ? JSONPatch{op: 'remove', path: {{ include "jnlp-launcher.patch.variablePath" "JENKINS_JAVA_BIN" }}}
    : JSONPatch{op: 'replace', path: {{ include "jnlp-launcher.patch.variablePath" "JENKINS_JAVA_BIN" }} + '/name',
        value: 'LAUNCHER_JAVA_BIN'}) +
variables.agents.filter(c, variables.shape[c.name] == 'agent-variable').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: {'name': 'JENKINS_JAVA_BIN', 'value': variables.dir + '/shims/java'}})
{{- end }}

{{/* The path of the last variable with a name, in the container c. */}}
{{- define "jnlp-launcher.patch.variablePath" -}}
variables.path[c.name] + '/env/' + string(variables.env[c.name].lastIndexOf('{{ . }}'))
{{- end }}

{{- define "jnlp-launcher.patch.state" -}}
(!variables.hasStateVolume ? [] :
  [JSONPatch{op: 'add', path: '/spec/volumes/-',
    value: Object.spec.volumes{name: variables.name + '-state', emptyDir: {}}}] +
  variables.sharing.map(path, JSONPatch{op: 'add', path: path + '/volumeMounts/-',
    value: {'name': variables.name + '-state', 'mountPath': variables.dir + '-state'}})) +
variables.sharing
  .filter(path, !variables.sharing[path].?env.orValue([]).exists(e, e.name == 'LAUNCHER_STATE_DIR'))
  .map(path, JSONPatch{op: 'add', path: path + '/env/-',
    value: {'name': 'LAUNCHER_STATE_DIR', 'value': string(variables.stateDir)}})
{{- end }}

{{/* Adds a variable to the containers that lack it. It takes a list: the containers, the name, and the value in CEL. */}}
{{- define "jnlp-launcher.patch.addVariable" -}}
{{ index . 0 }}.filter(c, !('{{ index . 1 }}' in variables.env[c.name])).map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
    value: {'name': '{{ index . 1 }}', 'value': {{ index . 2 }}}})
{{- end }}

{{- define "jnlp-launcher.patch.variables" -}}
{{ include "jnlp-launcher.patch.addVariable" (list "variables.injected" "JNLP_LAUNCHER" "variables.binary") }} +
{{ include "jnlp-launcher.patch.addVariable" (list "variables.injected" "LAUNCHER_GRACE_PERIOD" "string(variables.gracePeriod)") }} +
{{ include "jnlp-launcher.patch.addVariable" (list "variables.agents.filter(c, variables.sidecars != '')" "LAUNCHER_SIDECARS" "variables.sidecars") }} +
variables.keepsPod.map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/env/-',
  value: {'name': 'LAUNCHER_SELF_DELETE', 'value': 'never'}}) +
{{- $fromFiles := include "jnlp-launcher.fileSettings" . | fromJson }}
{{- range $name, $value := .Values.settings }}
{{- $containers := "variables.injected" }}
{{- if has $name (list "LAUNCHER_SELF_DELETE" "LAUNCHER_KIND_CLEANUP" "LAUNCHER_HOLD_ON_FAILURE") }}
{{- /* Sidecars follow the agent in these, unless they have a value themselves. */}}
{{- $containers = printf "variables.injected.filter(c, !('%s' in variables.env[variables.agent.name]))" $name }}
{{- if eq $name "LAUNCHER_SELF_DELETE" }}{{ $containers = print $containers ".filter(c, !(c in variables.keepsPod))" }}{{ end }}
{{- else if eq $name "LAUNCHER_JAVA_BIN" }}
{{- $containers = "variables.agents.filter(c, !('JENKINS_JAVA_BIN' in variables.env[c.name]))" }}
{{- else if hasKey $fromFiles $name }}
{{- /* The agent gets this one together with the files. */}}
{{- $containers = "variables.injected.filter(c, !variables.shape[c.name].startsWith('agent-'))" }}
{{- end }}
{{ include "jnlp-launcher.patch.addVariable" (list $containers $name (include "jnlp-launcher.text" $value | toJson)) }} +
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

{{- define "jnlp-launcher.patch.pod" -}}
{{- range $key, $value := .Values.injection.podAnnotations -}}
(object.metadata.?annotations[?{{ toJson $key }}].hasValue() ? [] :
  [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey({{ toJson $key }}),
    value: {{ include "jnlp-launcher.text" $value | toJson }}}]) +
{{ end }}
{{- with include "jnlp-launcher.pullSecrets" . | fromJsonArray -}}
(has(object.spec.imagePullSecrets) ? [] : [JSONPatch{op: 'add', path: '/spec/imagePullSecrets', value: []}]) +
{{ toJson . }}
  .filter(name, !object.spec.?imagePullSecrets.orValue([]).exists(secret, secret.?name.orValue('') == name))
  .map(name, JSONPatch{op: 'add', path: '/spec/imagePullSecrets/-', value: {'name': name}}) +
{{ end -}}
(!variables.wantsLongerGracePeriod || size(variables.mayIgnoreSIGTERM) > 0 ? [] :
  [JSONPatch{op: 'add', path: '/spec/terminationGracePeriodSeconds', value: variables.gracePeriod}])
{{- end }}
