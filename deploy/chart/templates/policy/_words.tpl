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
# The commands of its probes and lifecycle hooks, as one text. "grep [s]leep" loses its brackets.
- name: probes
  expression: |-
    object.spec.containers.transformMapEntry(i, c, {c.name:
      (
        c.?startupProbe.?exec.?command.orValue([]) +
        c.?livenessProbe.?exec.?command.orValue([]) +
        c.?readinessProbe.?exec.?command.orValue([]) +
        c.?lifecycle.?postStart.?exec.?command.orValue([]) +
        c.?lifecycle.?preStop.?exec.?command.orValue([])
      ).join(' ').replace('[', '').replace(']', '')})
# The same, for all probes and hooks that can see the container's processes.
- name: watchers
  expression: |-
    variables.probes.transformMap(name, own,
      object.spec.?shareProcessNamespace.orValue(false) ? variables.probes.map(other, variables.probes[other]).join(' ') : own)
# The names in the annotation that asks for a sidecar.
- name: toWrap
  expression: |-
    object.metadata.?annotations[?'jnlp-launcher/wrap'].orValue('').findAll('[^,\\s]+')
# The agent's container, whether it gets the launcher or not.
- name: agent
  expression: |-
    object.spec.containers.filter(c, 'JENKINS_SECRET' in variables.env[c.name])[0]
{{- end }}
