{{/* What makes injection unsafe for a whole pod. */}}
{{- define "jnlp-launcher.policy.obstacles" -}}
{{- $supported := include "jnlp-launcher.architectures" . }}
{{- $labels := list "kubernetes.io/arch" "beta.kubernetes.io/arch" | toJson -}}
# The terms of the pod's node affinity, required and preferred.
- name: nodeTerms
  expression: |-
    object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([]) +
    object.spec.?affinity.?nodeAffinity.?preferredDuringSchedulingIgnoredDuringExecution.orValue([]).map(p, p.preference)
- name: selectedArchitectures
  expression: |-
    {{ $labels }}.map(label, object.spec.?nodeSelector[?label].orValue('')).filter(name, name != '')
# A node selector settles it. Without one, any other architecture that the pod asks for or tolerates counts.
- name: isForeign
  expression: |-
    size(variables.selectedArchitectures) > 0
      ? !sets.contains({{ $supported }}, variables.selectedArchitectures)
      : variables.nodeTerms.exists(term, term.?matchExpressions.orValue([]).exists(e, e.key in {{ $labels }} && (
          e.operator == 'In' && !sets.contains({{ $supported }}, e.?values.orValue([])) ||
          e.operator == 'NotIn' && sets.contains(e.?values.orValue([]), {{ $supported }})))) ||
        object.spec.?tolerations.orValue([]).exists(t,
          t.?key.orValue('') in {{ $labels }} && has(t.value) && !(t.value in {{ $supported }}))
# The kubelet evicts a pod whose emptyDirs hold more than its containers' limits together.
- name: storageLimit
  expression: |-
    object.spec.containers
      .map(c, quantity(string(c.?resources.?limits[?'ephemeral-storage'].orValue('0'))).asApproximateFloat())
      .sum()

# Why the pod is left alone, or "".
- name: obstacle
  expression: |-
    variables.isForeign ? 'the pod selects an architecture that is not in injection.architectures' :
    size(variables.freeSuffixes) == 0 ? 'the pod uses all names that the launcher could take' :
    {{- if not (include "jnlp-launcher.usesImageVolume" .) }}
    variables.storageLimit > 0.0 && variables.storageLimit < quantity('20Mi').asApproximateFloat()
      ? 'the limits for ephemeral-storage leave no room for the launcher' :
    {{- end }}
    // Sidecars could not know that such an agent is still at work, and would end its build.
    variables.plainAgents.exists(c, c.?lifecycle.?preStop.hasValue()) ? 'the agent has a preStop hook and no launcher' :
    ''
{{- end }}
