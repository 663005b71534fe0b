{{/* The durations that sleep takes, as a regular expression. */}}
{{- define "jnlp-launcher.policy.duration" -}}
([0-9]+([.][0-9]+)?[smhd]?|inf|infinity)
{{- end }}

{{/* Facts about each container, as maps from its name. */}}
{{- define "jnlp-launcher.policy.words" -}}
# Where the container is, for a patch.
- name: path
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name: '/spec/containers/' + string(i)})
# Its command and its arguments together. A policy cannot see an image's entrypoint.
- name: words
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name: c.?command.orValue([]) + c.?args.orValue([])})
# The first of those words, without its directory.
- name: program
  expression: |-
    variables.words.transformMap(name, words, words[?0].orValue('').find('[^/]*$'))
# The same, but empty if the container has no command.
- name: command
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name: has(c.command) ? variables.program[c.name] : ''})
# The names of its variables.
- name: env
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name: c.?env.orValue([]).map(e, e.name)})
# Whether the words do nothing but keep the container running.
- name: onlyWaits
  expression: |-
    variables.words.transformMap(name, words,
      variables.program[name] == 'cat' && size(words) == 1 ||
      variables.program[name] == 'tail' && size(words) == 3 && words[1] == '-f' && words[2] == '/dev/null' ||
      variables.program[name] == 'sleep' && size(words) == 2 &&
        words[1].matches('^{{ include "jnlp-launcher.policy.duration" . }}$'))
{{- end }}

{{- define "jnlp-launcher.policy.shapes" -}}
{{- /* The official docker image's plain tags are dind from version 23 on. */}}
{{- $officialDind := `^(docker[.]io/|library/|.*/library/)?docker(:(latest|(2[3-9]|[3-9][0-9])([.][0-9]+)*)(@.+)?)?$` -}}
# The first line that matches a container gives its shape.
- name: shape
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name:
      variables.program[c.name] == 'jnlp-launcher' ? 'launcher' :
      variables.command[c.name] in ['', 'jenkins-agent'] && c.?image.orValue('').contains('jnlp-launcher') ? 'launcher' :
      variables.words[c.name][?0].orValue('').matches('/shims/(cat|sleep|tail)$') ? 'launcher' :
      c.?env.orValue([]).exists(e,
        e.name == 'JENKINS_JAVA_BIN' && e.?value.orValue('').matches('launcher[^/]*/shims/java$')) ? 'launcher' :

      variables.onlyWaits[c.name] && has(c.command) ? 'waiting-command' :
      variables.onlyWaits[c.name] ? 'waiting-arguments' :
      variables.lastCommand[c.name] != '' ? 'waiting-script' :

      'JENKINS_SECRET' in variables.env[c.name] ? (
        variables.command[c.name] == 'jenkins-agent' ? 'agent-command' :
        !has(c.command) &&
          c.?image.orValue('').matches({{ include "jnlp-launcher.imageRegexp" .Values.injection.agentImages }}) ? 'agent-entrypoint' :
        c.?image.orValue('').matches({{ include "jnlp-launcher.imageRegexp" (include "jnlp-launcher.images" . | fromJsonArray) }}) ? 'agent-variable' :
        'other-agent') :

      !has(c.command) &&
        c.?image.orValue('').matches({{ include "jnlp-launcher.imageRegexp" .Values.injection.dindImages }}) ? 'dind-entrypoint' :
      size(variables.words[c.name]) == 0 &&
        c.?securityContext.?privileged.orValue(false) &&
        c.?image.orValue('').matches({{ toJson $officialDind }}) ? 'dind-entrypoint' :
      variables.command[c.name] in ['dockerd', 'dockerd-entrypoint.sh'] ? 'dind-command' :

      'other'
    })
# The containers that get the launcher, and the agents among them.
- name: injected
  expression: |-
    object.spec.containers.filter(c, !(variables.shape[c.name] in ['launcher', 'other-agent', 'other']))
- name: agents
  expression: |-
    variables.injected.filter(c, variables.shape[c.name].startsWith('agent-'))
# The agent's container, whether it gets the launcher or not.
- name: agent
  expression: |-
    object.spec.containers.filter(c, 'JENKINS_SECRET' in variables.env[c.name])[0]
{{- end }}
