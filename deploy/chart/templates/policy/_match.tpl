{{/* The Kubernetes plugin gives JENKINS_SECRET to the agent's container. Old API servers must understand this too. */}}
{{- define "jnlp-launcher.policy.hasAgent" -}}
- name: has-an-agent
  expression: object.spec.containers.exists(c, has(c.env) && c.env.exists(e, e.name == 'JENKINS_SECRET'))
{{- end }}

{{- define "jnlp-launcher.policy.match" -}}
{{ include "jnlp-launcher.policy.hasAgent" . }}
# During a change of method, both the policy and the webhook see a pod.
- name: is-not-injected-yet
  expression: |-
    !(object.metadata.?labels[?'jnlp-launcher/status'].orValue('') in ['injected', 'partial']) ||
    !object.spec.?volumes.orValue([]).exists(v, v.name.startsWith('jnlp-launcher'))
- name: does-not-ask-for-windows
  expression: |-
    object.spec.?os.?name.orValue('linux') == 'linux' &&
    object.spec.?nodeSelector[?'kubernetes.io/os'].orValue('linux') == 'linux' &&
    object.spec.?nodeSelector[?'beta.kubernetes.io/os'].orValue('linux') == 'linux' &&
    !object.spec.?nodeSelector[?'node.kubernetes.io/windows-build'].hasValue()
- name: has-no-affinity-for-windows
  expression: |-
    !object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms
      .orValue([])
      .exists(term, term.?matchExpressions.orValue([]).exists(e,
        e.key.endsWith('kubernetes.io/os') && (
          e.operator == 'In' && 'windows' in e.?values.orValue([]) ||
          e.operator == 'NotIn' && 'linux' in e.?values.orValue([]))))
- name: has-no-windows-image
  expression: |-
    !object.spec.containers.exists(c, c.?image.orValue('').matches('nanoserver|windowsservercore'))
# These signs are weaker. A pod that asks for Linux may have them too.
- name: has-no-sign-of-windows
  expression: |-
    object.spec.?os.hasValue() ||
    object.spec.?nodeSelector[?'kubernetes.io/os'].hasValue() ||
    object.spec.?nodeSelector[?'beta.kubernetes.io/os'].hasValue() ||
    !(
      object.spec.?securityContext.?windowsOptions.hasValue() ||
      object.spec.containers.exists(c, c.?securityContext.?windowsOptions.hasValue()) ||
      object.spec.?tolerations.orValue([]).exists(t,
        (t.?key.orValue('') + '=' + t.?value.orValue('')).matches('(?i)windows'))
    )
{{- end }}
