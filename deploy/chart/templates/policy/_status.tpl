{{- define "jnlp-launcher.policy.status" -}}
{{- $percent := include "jnlp-launcher.percent" . | int -}}
# A hash of the pod's name. A pod that has only a generateName is told apart by its agent's name.
- name: nameHash
  expression: |-
    object.metadata.?name
      .orValue(variables.agent.env.filter(e, e.name.endsWith('_NAME')).map(e, e.?value.orValue('')).join())
      .split('')
      .transformList(i, letter,
        ('0123456789abcdefghijklmnopqrstuvwxyz-.'.indexOf(letter) + 2) * ((i + 7) * (i + 11) * (i + 13) * 7919 % 1000003))
      .sum() % 1000003
# Squaring spreads names that differ in one digit. A pod within 5 percent is also within 25.
- name: isChosen
  expression: {{ $percent }} == 100 || {{ $percent }} > 0 && variables.nameHash * variables.nameHash % 1000003 % 100 < {{ $percent }}
- name: status
  expression: |-
    size(variables.injected) == 0 || variables.obstacle != '' ? 'skipped' :
    !variables.isChosen ? 'audit' :
    size(variables.plainAgents) > 0 ? 'partial' :
    'injected'

- name: unknownToWrap
  expression: variables.toWrap.filter(name, !(name in variables.shape))
- name: containersAnnotation
  expression: |-
    object.spec.containers.map(c, c.name + '=' + (
      !variables.injected.exists(other, other.name == c.name) ? 'skipped (' + variables.shape[c.name] + ')' :
      variables.obstacle != '' ? 'skipped (' + variables.obstacle + ')' :
      variables.agents.exists(other, other.name == c.name) ? 'agent' :
      'sidecar'
    )).join(', ') +
    (size(variables.unknownToWrap) > 0
      ? '; jnlp-launcher/wrap names ' + variables.unknownToWrap[0].find('^.{0,63}') + ', which is not in spec.containers'
      : '') +
    (variables.wantsLongerGracePeriod && size(variables.mayIgnoreSIGTERM) > 0
      ? '; the grace period is not raised, because ' + variables.mayIgnoreSIGTERM.join(' and ') + ' may ignore SIGTERM'
      : '')
{{- end }}
