{{/* Gets the binary into the pod. */}}
{{- define "jnlp-launcher.patch.binary" -}}
variables.injected.map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/volumeMounts/-',
  value: Object.spec.containers.volumeMounts{name: variables.name, mountPath: variables.dir, readOnly: true}}) +
variables.injected.map(c, JSONPatch{op: 'add', path: variables.path[c.name] + '/volumeMounts/-',
  value: Object.spec.containers.volumeMounts{name: variables.name, mountPath: variables.initDir, readOnly: true}}) +
{{- if include "jnlp-launcher.usesImageVolume" . }}
[JSONPatch{op: 'add', path: '/spec/volumes/-', value: Object.spec.volumes{
  name: variables.name,
  image: {'reference': {{ include "jnlp-launcher.image" . | toJson }}, 'pullPolicy': 'IfNotPresent'}
}}]
{{- else }}
[JSONPatch{op: 'add', path: '/spec/volumes/-', value: Object.spec.volumes{name: variables.name, emptyDir: {}}}] +
(has(object.spec.initContainers) ? [] : [JSONPatch{op: 'add', path: '/spec/initContainers', value: []}]) +
[JSONPatch{op: 'add', path: '/spec/initContainers/0', value: Object.spec.initContainers{
  name: variables.name,
  image: {{ include "jnlp-launcher.image" . | toJson }},
  imagePullPolicy: 'IfNotPresent',
  args: ['install', variables.dir],
  volumeMounts: [Object.spec.initContainers.volumeMounts{name: variables.name, mountPath: variables.dir}],
  // With the agent's resources it meets any quota and LimitRange that the agent meets, and adds nothing to the pod's.
  resources: Object.spec.initContainers.resources{
    {{- range $kind := list "requests" "limits" }}
    {{ $kind }}: {
      ?'cpu': variables.agent.?resources.?{{ $kind }}.?cpu,
      ?'memory': variables.agent.?resources.?{{ $kind }}.?memory,
      ?'ephemeral-storage': variables.agent.?resources.?{{ $kind }}[?'ephemeral-storage']
    },
    {{- end }}
  },
  securityContext: Object.spec.initContainers.securityContext{
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: Object.spec.initContainers.securityContext.capabilities{drop: ['ALL']},
    // It names no user unless the pod's is root, since OpenShift assigns one.
    ?runAsUser: object.spec.?securityContext.?runAsUser.orValue(1) == 0 ? optional.of(65532) : optional.none(),
    // Restricted Pod Security may need a profile here, and OpenShift's anyuid refuses any. The agent shows which holds.
    ?seccompProfile: variables.agent.?securityContext.?seccompProfile.optMap(profile, {'type': 'RuntimeDefault'})
  }
}}]
{{- end }}
{{- end }}
