{{- define "jnlp-launcher.policy.volumes" -}}
- name: allContainers
  expression: object.spec.containers + object.spec.?initContainers.orValue([])

# One name serves the init container, the volumes and their paths. It is the first that the pod does not use.
# The paths start with a dot, since a mount fails on an image that has a file of that name.
- name: freeNames
  expression: |-
    ['jnlp-launcher', 'jnlp-launcher-2', 'jnlp-launcher-3'].filter(name,
      !object.spec.?volumes.orValue([]).exists(v, v.name in [name, name + '-state', name + '-files']) &&
      !variables.allContainers.exists(c,
        c.name == name ||
        (c.?volumeMounts.orValue([]).map(m, m.mountPath) + c.?volumeDevices.orValue([]).map(d, d.devicePath))
          .exists(path, path.find('^/*[.]jnlp-launcher[^/]*').find('jnlp.*') in [name, name + '-state', name + '-files'])))
- name: name
  expression: variables.freeNames[0]
- name: dir
  expression: "'/.' + variables.name"
- name: binary
  expression: variables.dir + '/jnlp-launcher'

# The launchers meet on a volume of their own, unless the template has a launcher that looks elsewhere.
- name: ownStateDirs
  expression: |-
    variables.allContainers
      .map(c, c.?env.orValue([]).filter(e, e.name == 'LAUNCHER_STATE_DIR'))
      .filter(found, size(found) > 0)
      .map(found, found[0].?value.orValue(''))
- name: hasStateVolume
  expression: |-
    size(variables.agents) > 0 &&
    size(variables.ownStateDirs) == 0 &&
    !variables.shape.exists(name, shape, shape == 'launcher')
- name: workDir
  expression: |-
    variables.agent.env
      .filter(e, e.name == 'JENKINS_AGENT_WORKDIR' && has(e.value))
      .map(e, e.value)[?0]
      .orValue('/home/jenkins/agent')
- name: stateDir
  expression: |-
    variables.hasStateVolume ? variables.dir + '-state' :
    variables.ownStateDirs[?0].orValue(variables.workDir + '/.jnlp-launcher')

# The plugin gives native sidecars no workspace. So those that run the launcher get the state volume too.
- name: nativeSidecars
  expression: |-
    object.spec.?initContainers.orValue([]).filter(c, c.?restartPolicy.orValue('') == 'Always')
- name: nativeLaunchers
  expression: |-
    variables.nativeSidecars.filter(c, c.?command[?0].orValue(c.?image.orValue('')).contains('jnlp-launcher'))
# The containers that share the state, by their paths.
- name: sharing
  expression: |-
    variables.allContainers.transformMapEntry(i, c,
      variables.injected.exists(other, other.name == c.name) ||
        variables.hasStateVolume && variables.nativeLaunchers.exists(other, other.name == c.name),
      {variables.path[?c.name].orValue('/spec/initContainers/' + string(i - size(object.spec.containers))): c})
{{- end }}
