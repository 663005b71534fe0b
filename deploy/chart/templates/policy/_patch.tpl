{{/*
The changes, as one list of JSON patches. Each part below gives a list.

A list of typed objects as a value panics the API server, which then refuses the pod whatever failurePolicy says.
So a missing list is first added empty, and is then appended to. Inside a typed object, a plain map may hold only strings.
*/}}
{{- define "jnlp-launcher.policy.patch" -}}
[
  JSONPatch{op: 'add', path: '/metadata/labels/jnlp-launcher~1status', value: variables.status},
  JSONPatch{op: 'add', path: '/metadata/annotations/jnlp-launcher~1containers', value: variables.containersAnnotation}
] +
(variables.status in ['skipped', 'audit'] ? [] :
  {{- include "jnlp-launcher.patch.emptyLists" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.commands" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.javaVariable" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.state" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.variables" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.files" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.jarCache" . | nindent 2 }} +
  {{- include "jnlp-launcher.patch.pod" . | nindent 2 }} +
  {{- /* This comes last, since it moves the other init containers. */}}
  {{- include "jnlp-launcher.patch.binary" . | nindent 2 }}
)
{{- end }}

{{/* A mutation of its own, before the changes. What it says stays if the API server stops them for their cost. */}}
{{- define "jnlp-launcher.policy.fallback" -}}
(has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
[
  JSONPatch{op: 'add', path: '/metadata/labels/jnlp-launcher~1status', value: 'skipped'},
  JSONPatch{op: 'add', path: '/metadata/annotations/jnlp-launcher~1containers',
    value: 'skipped (the pod is too costly for the policy: shorten its scripts, or move them into files)'},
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
variables.sidecars.filter(c, variables.shape[c.name] == 'wait').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command', value: [variables.init, 'sidecar']}) +
variables.sidecars.filter(c, variables.shape[c.name] == 'wait').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/args',
    value: variables.program[c.name] == 'sleep' ? [variables.words[c.name][1]] : []}) +
variables.sidecars.filter(c, variables.shape[c.name] == 'script').map(c,
  JSONPatch{op: 'replace',
    path: variables.path[c.name] +
      (has(c.args) ? '/args/' + string(size(c.args) - 1) : '/command/' + string(size(c.command) - 1)),
    value:
      variables.script[c.name].substring(0, size(variables.script[c.name]) - size(variables.lastCommand[c.name])) +
      'exec ' + variables.init + ' sidecar' +
      variables.lastCommand[c.name].find('[ \t]{{ include "jnlp-launcher.policy.duration" . }}\\b')}) +
variables.sidecars.filter(c, variables.shape[c.name] == 'wrap').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command',
    value: [variables.init, 'sidecar', '--'] + c.?command.orValue(['dockerd-entrypoint.sh'])}) +
variables.sidecars.filter(c, variables.shape[c.name] == 'shim').map(c,
  JSONPatch{op: 'replace', path: variables.path[c.name] + '/args/0',
    value: variables.initDir + '/shims/' + variables.program[c.name]}) +
variables.agents.filter(c, variables.shape[c.name] == 'entrypoint').map(c,
  JSONPatch{op: 'add', path: variables.path[c.name] + '/command',
    value: [variables.init] + c.?command.orValue([]).transformList(i, word, i > 0, word)})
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
