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
    size(variables.injected) == 0 || size(variables.freeNames) == 0 ? 'skipped' :
    variables.isChosen ? 'injected' :
    'audit'

# A container that ignores SIGTERM would keep a deleted pod for the whole of a longer grace period.
- name: mayIgnoreSIGTERM
  expression: |-
    object.spec.containers.filter(c,
      variables.shape[c.name] in ['other', 'other-agent', 'waiting-arguments'] ||
      variables.shape[c.name] == 'waiting-script' && (!has(c.command) || 'JENKINS_SECRET' in variables.env[c.name]) ||
      variables.shape[c.name] == 'agent-variable' && has(c.command)
    ).map(c, c.name) +
    variables.nativeSidecars.filter(c, !variables.nativeLaunchers.exists(other, other.name == c.name)).map(c, c.name)
- name: wantsLongerGracePeriod
  expression: |-
    object.spec.?terminationGracePeriodSeconds.orValue(30) < {{ .Values.injection.terminationGracePeriodSeconds | default 0 | int }}
- name: gracePeriod
  expression: |-
    variables.wantsLongerGracePeriod && size(variables.mayIgnoreSIGTERM) == 0
      ? {{ .Values.injection.terminationGracePeriodSeconds | default 0 | int }}
      : object.spec.?terminationGracePeriodSeconds.orValue(30)

- name: containersAnnotation
  expression: |-
    object.spec.containers.map(c, c.name + '=' + (
      variables.shape[c.name] == 'launcher' ? 'skipped (runs the launcher already)' :
      variables.shape[c.name] == 'other-agent' ? 'skipped (its image is not in injection.images)' :
      variables.shape[c.name] == 'other' && !has(c.command) ? 'skipped (runs the entrypoint of its image)' :
      variables.shape[c.name] == 'other' ? 'skipped (its command does more than wait)' :
      size(variables.freeNames) == 0 ? 'skipped (the pod uses all names that the launcher could take)' :
      variables.shape[c.name].startsWith('agent-') ? 'agent' :
      'sidecar'
    )).join(', ') +
    (variables.wantsLongerGracePeriod && size(variables.mayIgnoreSIGTERM) > 0
      ? '; the grace period is not raised, because ' + variables.mayIgnoreSIGTERM.join(' and ') + ' may ignore SIGTERM'
      : '')
{{- end }}
