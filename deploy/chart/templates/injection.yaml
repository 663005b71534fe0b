{{- if .Values.injection.enabled }}
{{- $version := "" }}
{{- range list "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $version = . }}{{ end }}
{{- end }}
{{- if not $version }}
{{- fail "injection needs the MutatingAdmissionPolicy API, which this cluster does not serve: it is on from Kubernetes 1.36, and behind a feature gate in 1.34 and 1.35. docs/rollout.md has a way without it." }}
{{- end }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".inject" }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Ignore # a pod without the launcher is better than none
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ include "jnlp-launcher.namespaces" . }}}
    objectSelector:
      matchExpressions:
        - {key: jnlp-launcher/inject, operator: NotIn, values: ["false", "False", "FALSE", "no", "off", "0"]}
  matchConditions:
    - name: has-an-agent
      expression: object.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == 'JENKINS_SECRET'))
    - name: runs-on-linux
      expression: >-
        object.spec.?os.?name.orValue('linux') == 'linux' &&
        ['kubernetes.io/os', 'beta.kubernetes.io/os'].all(key, object.spec.?nodeSelector[?key].orValue('linux') == 'linux') &&
        !object.spec.?nodeSelector[?'node.kubernetes.io/windows-build'].hasValue() &&
        !object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([]).exists(term,
          term.?matchExpressions.orValue([]).exists(e, e.key.endsWith('kubernetes.io/os') &&
            (e.operator == 'In' && 'windows' in e.?values.orValue([]) || e.operator == 'NotIn' && 'linux' in e.?values.orValue([])))) &&
        !object.spec.containers.exists(c, c.?image.orValue('').matches('nanoserver|windowsservercore'))
  variables:
    # Each container: where it is, and what it runs. A policy cannot see an image's entrypoint.
    - name: containers
      expression: >-
        object.spec.containers.map(c, {
          'path': dyn('/spec/containers/' + string(object.spec.containers.map(o, o.name).indexOf(c.name))),
          'container': dyn(c),
          'image': dyn(c.?image.orValue('')),
          'program': dyn(c.?command[?0].orValue('').find('[^/]*$')),
          'words': dyn(c.?command.orValue([]) + c.?args.orValue([])),
          'isAgent': dyn(c.?env.orValue([]).exists(e, e.name == 'JENKINS_SECRET'))
        })
    - name: launchers
      expression: >-
        variables.containers.filter(c, c.program == 'jnlp-launcher' || c.program in ['', 'jenkins-agent'] && c.image.contains('jnlp-launcher')).map(c, c.path)
    - name: agents
      expression: >-
        variables.containers.filter(c, c.isAgent && !(c.path in variables.launchers) &&
          (c.program == 'jenkins-agent' || c.program == '' && c.image.matches({{ include "jnlp-launcher.imageRegexp" .Values.injection.agentImages }})))
    - name: sleepers
      expression: >-
        variables.containers.filter(c,
          c.program == 'cat' && size(c.words) == 1 ||
          c.program == 'sleep' && size(c.words) == 2 && c.words[1].matches('^([0-9]+([.][0-9]+)?[smhd]?|inf|infinity)$') ||
          c.program == 'tail' && size(c.words) == 3 && c.words[1] == '-f' && c.words[2] == '/dev/null')
    - name: daemons
      expression: >-
        variables.containers.filter(c, c.program == '' && !c.isAgent && !(c.path in variables.launchers) &&
          c.image.matches({{ include "jnlp-launcher.imageRegexp" .Values.injection.dindImages }}))
    - name: injected
      expression: variables.agents + variables.sleepers + variables.daemons
    - name: all
      expression: object.spec.containers + object.spec.?initContainers.orValue([])

    # One name serves the init container, the volumes and their paths. It is the first that the pod does not use.
    # The paths start with a dot, since a mount fails on an image that has a file of that name.
    - name: freeNames
      expression: >-
        ['jnlp-launcher', 'jnlp-launcher-2', 'jnlp-launcher-3'].filter(name,
          !object.spec.?volumes.orValue([]).exists(v, v.name in [name, name + '-state']) &&
          !variables.all.exists(c, c.name == name ||
            (c.?volumeMounts.orValue([]).map(m, m.mountPath) + c.?volumeDevices.orValue([]).map(d, d.devicePath)).exists(path,
              path.matches('^/*[.]' + name + '(-state)?(/|$)'))))
    - name: name
      expression: variables.freeNames[0]
    - name: binary
      expression: "'/.' + variables.name + '/jnlp-launcher'"

    # The launchers meet on a volume of their own, unless the template has one that looks elsewhere.
    - name: ownStateDirs
      expression: >-
        variables.all.map(c, c.?env.orValue([]).filter(e, e.name == 'LAUNCHER_STATE_DIR')).filter(found, size(found) > 0).map(found, found[0].?value.orValue(''))
    - name: hasStateVolume
      expression: size(variables.agents) > 0 && size(variables.launchers) == 0 && size(variables.ownStateDirs) == 0
    - name: agent
      expression: variables.containers.filter(c, c.isAgent)[0].container
    - name: stateDir
      expression: >-
        variables.hasStateVolume ? '/.' + variables.name + '-state' :
        size(variables.ownStateDirs) > 0 ? variables.ownStateDirs[0] :
        (variables.agent.env.filter(e, e.name == 'JENKINS_AGENT_WORKDIR' && has(e.value)).map(e, e.value) + ['/home/jenkins/agent'])[0] + '/.jnlp-launcher'
    # The plugin gives native sidecars no workspace, so those that run the launcher get that volume too.
    - name: sharing
      expression: >-
        variables.injected + object.spec.?initContainers.orValue([]).filter(c, variables.hasStateVolume && c.?restartPolicy.orValue('') == 'Always' &&
          c.?command[?0].orValue(c.?image.orValue('')).contains('jnlp-launcher')).map(c, {
            'path': dyn('/spec/initContainers/' + string(object.spec.initContainers.map(o, o.name).indexOf(c.name))),
            'container': dyn(c)
          })

    # With the agent's own resources it meets any quota and LimitRange that the agent meets, and adds nothing to the pod's.
    # It names no user unless the pod's is root, since OpenShift assigns one.
    - name: initContainer
      expression: >-
        {
          'name': dyn(variables.name),
          'image': dyn({{ include "jnlp-launcher.image" . | toJson }}),
          'imagePullPolicy': dyn('IfNotPresent'),
          'args': dyn(['install', '/.' + variables.name]),
          'volumeMounts': dyn([{'name': variables.name, 'mountPath': '/.' + variables.name}]),
          'resources': dyn({
            {{- range $i, $kind := list "requests" "limits" }}{{ if $i }},{{ end }}
            '{{ $kind }}': {
              ?'cpu': variables.agent.?resources.?{{ $kind }}.?cpu,
              ?'memory': variables.agent.?resources.?{{ $kind }}.?memory,
              ?'ephemeral-storage': variables.agent.?resources.?{{ $kind }}[?'ephemeral-storage']
            }
            {{- end }}
          }),
          'securityContext': dyn({
            'runAsNonRoot': dyn(true),
            ?'runAsUser': object.spec.?securityContext.?runAsUser.orValue(1) == 0 ? optional.of(dyn(65532)) : optional.none(),
            'allowPrivilegeEscalation': dyn(false),
            'readOnlyRootFilesystem': dyn(true),
            'capabilities': dyn({'drop': ['ALL']}),
            'seccompProfile': dyn({'type': 'RuntimeDefault'})
          })
        }
  mutations:
    # A list of typed objects as a value panics the API server, which then refuses the pod whatever
    # failurePolicy says. So all values are plain maps, and a missing list is added empty and then appended to.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.injected) == 0 || size(variables.freeNames) == 0 ? [] :

          variables.agents.map(c, c.program == '' ?
            JSONPatch{op: 'add', path: c.path + '/command', value: [variables.binary]} :
            JSONPatch{op: 'replace', path: c.path + '/command/0', value: variables.binary}) +
          variables.sleepers.map(c, JSONPatch{op: 'add', path: c.path + '/command', value: [variables.binary, 'sidecar']}) +
          variables.sleepers.map(c, JSONPatch{op: 'add', path: c.path + '/args', value: c.program == 'sleep' ? [c.words[1]] : []}) +
          variables.daemons.map(c, JSONPatch{op: 'add', path: c.path + '/command', value: [variables.binary, 'sidecar', '--', 'dockerd-entrypoint.sh']}) +

          variables.sharing.filter(c, !has(c.container.volumeMounts)).map(c, JSONPatch{op: 'add', path: c.path + '/volumeMounts', value: []}) +
          variables.injected.map(c, JSONPatch{op: 'add', path: c.path + '/volumeMounts/-',
            value: {'name': dyn(variables.name), 'mountPath': dyn('/.' + variables.name), 'readOnly': dyn(true)}}) +
          variables.sharing.filter(c, variables.hasStateVolume).map(c, JSONPatch{op: 'add', path: c.path + '/volumeMounts/-',
            value: {'name': variables.name + '-state', 'mountPath': '/.' + variables.name + '-state'}}) +

          variables.sharing.filter(c, !has(c.container.env)).map(c, JSONPatch{op: 'add', path: c.path + '/env', value: []}) +
          {{- $variables := list (list "sharing" "LAUNCHER_STATE_DIR" "variables.stateDir") (list "injected" "JNLP_LAUNCHER" "variables.binary") }}
          {{- range $key, $value := .Values.settings }}
          {{- $containers := "injected" }}
          {{- if has $key (list "LAUNCHER_SELF_DELETE" "LAUNCHER_KIND_CLEANUP" "LAUNCHER_HOLD_ON_FAILURE") }}
          {{- /* Sidecars follow the agent in these, unless they have a value themselves. */}}
          {{- $containers = printf "injected.filter(c, !variables.agent.env.exists(e, e.name == '%s'))" $key }}
          {{- end }}
          {{- $variables = append $variables (list $containers $key (include "jnlp-launcher.text" $value | toJson)) }}
          {{- end }}
          {{- range $variables }}
          variables.{{ index . 0 }}.filter(c, !c.container.?env.orValue([]).exists(e, e.name == '{{ index . 1 }}')).map(c,
            JSONPatch{op: 'add', path: c.path + '/env/-', value: {'name': dyn('{{ index . 1 }}'), 'value': dyn({{ index . 2 }})}}) +
          {{- end }}

          (has(object.spec.volumes) ? [] : [JSONPatch{op: 'add', path: '/spec/volumes', value: []}]) +
          (variables.hasStateVolume ? ['', '-state'] : ['']).map(suffix,
            JSONPatch{op: 'add', path: '/spec/volumes/-', value: {'name': dyn(variables.name + suffix), 'emptyDir': dyn({})}}) +
          (has(object.spec.initContainers) ? [] : [JSONPatch{op: 'add', path: '/spec/initContainers', value: []}]) +
          [JSONPatch{op: 'add', path: '/spec/initContainers/0', value: variables.initContainer}]
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
{{- end }}
