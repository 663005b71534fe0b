{{- define "jnlp-launcher.policy.volumes" -}}
- name: allContainers
  expression: object.spec.containers + object.spec.?initContainers.orValue([])

# The names of the pod's volumes, of its containers, and of the directories at which they mount anything. It is a list of lists.
- name: takenNames
  expression: |-
    [object.spec.?volumes.orValue([]).map(v, v.name), variables.allContainers.map(c, c.name)] +
    variables.allContainers.map(c,
      (c.?volumeMounts.orValue([]).map(m, m.mountPath) + c.?volumeDevices.orValue([]).map(d, d.devicePath))
        .map(path, path.find('^/*[.]jnlp-[^/]*').find('jnlp.*')))
# One suffix serves the init container, the volumes and their paths. It is the first that the pod leaves free.
# The paths start with a dot, since a mount fails on an image that has a file of that name.
- name: freeSuffixes
  expression: |-
    ['', '-2', '-3'].filter(suffix,
      ['jnlp-init#', 'jnlp-launcher#', 'jnlp-launcher#-state', 'jnlp-launcher#-files', 'jnlp-launcher#-jars']
        .map(pattern, pattern.replace('#', suffix))
        .all(name, !variables.takenNames.exists(taken, name in taken)))
- name: name
  expression: "'jnlp-launcher' + variables.freeSuffixes[0]"
- name: dir
  expression: "'/.' + variables.name"
# Commands use a second mount. Builds run "pkill -f launcher", which must match none of them.
- name: initDir
  expression: "'/.jnlp-init' + variables.freeSuffixes[0]"
- name: init
  expression: variables.initDir + '/jnlp-init'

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
    size(variables.launchers) == 0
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
