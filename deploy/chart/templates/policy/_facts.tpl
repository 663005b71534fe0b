{{/* What a launcher needs to know of its pod. With the default permissions it cannot read the pod itself. */}}
{{- define "jnlp-launcher.policy.facts" -}}
{{- $selfDelete := get (.Values.settings | default dict) "LAUNCHER_SELF_DELETE" | toString }}
{{- $longer := .Values.injection.terminationGracePeriodSeconds | default 0 | int -}}
# The containers that are sure to exit when they are told to. Any other could keep a deleted pod for its whole grace period.
- name: sureToExit
  expression: |-
    object.spec.containers.filter(c,
      !c.?lifecycle.?preStop.?exec.hasValue() && !c.?lifecycle.?preStop.?httpGet.hasValue() && (
        c.name in variables.launchers ||
        variables.shape[c.name] in ['wait', 'wrap', 'entrypoint'] ||
        variables.shape[c.name] == 'variable' && variables.command[c.name] in ['', 'jenkins-agent'] ||
        variables.shape[c.name] == 'script' && variables.script[c.name].trim() == variables.lastCommand[c.name].trim())
    ).map(c, c.name) +
    variables.nativeLaunchers.map(c, c.name)
- name: mayIgnoreSIGTERM
  expression: |-
    (object.spec.containers + variables.nativeSidecars).map(c, c.name).filter(name, !(name in variables.sureToExit))
- name: wantsLongerGracePeriod
  expression: object.spec.?terminationGracePeriodSeconds.orValue(30) < {{ $longer }}
- name: gracePeriod
  expression: |-
    variables.wantsLongerGracePeriod && size(variables.mayIgnoreSIGTERM) == 0
      ? {{ $longer }}
      : object.spec.?terminationGracePeriodSeconds.orValue(30)

# The containers that are sure to meet the agent once they run. The agent counts one that does not as not started.
- name: expected
  expression: |-
    variables.sidecars
      .filter(c, variables.hasStateVolume && variables.shape[c.name] in ['wait', 'wrap'])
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
        .trim().lowerAscii() in ['', 'auto', 'true', 'yes', 'on', '1'])
{{- end }}
