{{/*
Decides how each container gets the launcher. That is its shape:

  wait        a sidecar replaces a command that only waits
  script      a sidecar replaces the last command of a script
  wrap        a sidecar runs the command
  shim        the image's entrypoint gets a shim as its first argument
  variable    the agent's script finds the launcher in JENKINS_JAVA_BIN
  entrypoint  the launcher replaces the agent's script

For a container that is left alone, the reason takes the shape's place.
*/}}
{{- define "jnlp-launcher.policy.shapes" -}}
{{- $agentImages := include "jnlp-launcher.imageRegexp" .Values.injection.agentImages }}
{{- $images := include "jnlp-launcher.imageRegexp" (include "jnlp-launcher.images" . | fromJsonArray) }}
{{- $dindImages := include "jnlp-launcher.imageRegexp" .Values.injection.dindImages }}
{{- /* The official docker image's plain tags are dind from version 23 on. */}}
{{- $officialDind := `^(docker[.]io/|library/|.*/library/)?docker(:(latest|(2[3-9]|[3-9][0-9])([.][0-9]+)*)(@.+)?)?$` -}}
# The names of the containers that run the launcher without our help.
- name: launchers
  expression: |-
    object.spec.containers.filter(c,
      variables.program[c.name] in ['jnlp-launcher', 'jnlp-init'] ||
      variables.command[c.name] in ['', 'jenkins-agent'] && c.?image.orValue('').contains('jnlp-launcher') ||
      variables.words[c.name][?0].orValue('').matches('/shims/(cat|sleep|tail)$') ||
      c.?env.orValue([]).exists(e, e.name == 'JENKINS_JAVA_BIN' &&
        e.?value.orValue('').matches('(launcher|jnlp-init)[^/]*/(shims|java/bin)/java$'))
    ).map(c, c.name)
# The names of those that run a Docker daemon.
- name: daemons
  expression: |-
    object.spec.containers.filter(c,
      variables.command[c.name] in ['dockerd', 'dockerd-entrypoint.sh'] ||
      !has(c.command) && c.?image.orValue('').matches({{ $dindImages }}) ||
      size(variables.words[c.name]) == 0 &&
        c.?securityContext.?privileged.orValue(false) &&
        c.?image.orValue('').matches({{ toJson $officialDind }})
    ).map(c, c.name)
# The program that only keeps a container running, which a sidecar could replace. Otherwise "".
- name: waiter
  expression: |-
    variables.program.transformMap(name, program,
      variables.onlyWaits[name] ? program : variables.lastCommand[name].find('cat|sleep|tail'))
# Whether a probe or a hook may look for what would be gone: that program, or the first process as it was.
- name: isWatched
  expression: |-
    variables.watchers.transformMap(name, text,
      text.matches('/proc/1/(cmdline|comm|exe|stat)') ||
      variables.waiter[name] != '' && text.matches('\\b' + variables.waiter[name] + '\\b'))

# The first line that matches a container counts.
- name: shape
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name:
      c.name in variables.launchers ? 'runs the launcher already' :

      c.name in variables.toWrap && !('JENKINS_SECRET' in variables.env[c.name]) ? (
        has(c.command) && variables.onlyWaits[c.name] && !variables.isWatched[c.name] ? 'wait' :
        has(c.command) || c.name in variables.daemons ? 'wrap' :
        variables.isWatched[c.name] ? 'a probe or a hook looks for its program' :
        variables.onlyWaits[c.name] ? 'shim' :
        'give its command, since the entrypoint of its image cannot be seen') :

      variables.isWatched[c.name] ? 'a probe or a hook looks for its program' :
      variables.onlyWaits[c.name] && has(c.command) ? 'wait' :
      variables.onlyWaits[c.name] ? 'the entrypoint of its image may look at its arguments' :

      'JENKINS_SECRET' in variables.env[c.name] ? (
        variables.command[c.name] in ['', 'jenkins-agent'] && c.?image.orValue('').matches({{ $agentImages }}) ? 'entrypoint' :
        variables.command[c.name] == 'jenkins-agent' || c.?image.orValue('').matches({{ $images }}) ? 'variable' :
        'its image is not in injection.images') :

      c.name in variables.daemons ? 'wrap' :
      !has(c.command) ? 'runs the entrypoint of its image' :
      variables.lastCommand[c.name] != '' ? 'script' :
      'its command does more than wait'
    })
# The containers that get the launcher: as an agent, as a sidecar, and both together.
- name: agents
  expression: |-
    object.spec.containers.filter(c, variables.shape[c.name] in ['variable', 'entrypoint'])
- name: sidecars
  expression: |-
    object.spec.containers.filter(c, variables.shape[c.name] in ['wait', 'script', 'wrap', 'shim'])
- name: injected
  expression: variables.agents + variables.sidecars
# The agents' containers in which no launcher will run the agent.
- name: plainAgents
  expression: |-
    object.spec.containers.filter(c,
      'JENKINS_SECRET' in variables.env[c.name] &&
      !(c.name in variables.launchers) &&
      !(variables.shape[c.name] in ['variable', 'entrypoint']))
{{- end }}
