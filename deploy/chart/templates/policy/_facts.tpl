{{/* What a launcher needs to know of its pod. With the default permissions it cannot read the pod itself. */}}
{{- define "jnlp-launcher.policy.facts" -}}
{{- $selfDelete := get (.Values.settings | default dict) "LAUNCHER_SELF_DELETE" | toString -}}
# The containers that are sure to meet the agent once they run. The agent counts one that does not as not started.
- name: sidecars
  expression: |-
    variables.injected
      .filter(c, variables.hasStateVolume && variables.shape[c.name] in ['waiting-command', 'dind-entrypoint', 'dind-command'])
      .map(c, c.name).join(',')
# Whether a failed agent would come back.
- name: agentComesBack
  expression: |-
    object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) ||
    variables.agent.?restartPolicy.or(object.spec.?restartPolicy).orValue('Always') != 'Never' ||
    size(variables.agent.?restartPolicyRules.orValue([])) > 0
# The containers for which "auto" then means "never". A container's value wins over the agent's, and that over the chart's.
- name: keepsPod
  expression: |-
    variables.injected.filter(c, variables.agentComesBack &&
      (variables.agent.env + c.?env.orValue([]))
        .filter(e, e.name == 'LAUNCHER_SELF_DELETE')
        .map(e, has(e.valueFrom) ? 'unknown' : e.?value.orValue(''))
        .last().orValue({{ toJson $selfDelete }})
        .trim().lowerAscii() in ['', 'auto'])
{{- end }}
