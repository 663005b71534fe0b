{{- if dig "alerts" "enabled" false .Values.AsMap }}
{{- $namespaces := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- $clusterName := include "jnlp-launcher.clusterName" . }}

{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
# This refuses nothing. The API server counts each Event that fails the validation, in its own metrics.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $clusterName }}.count-failures
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson $namespaces }}}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [events], scope: "*"}
  matchConditions:
    - name: is-a-launchers-warning
      expression: >-
        object.?source.?component.orValue('') == 'jnlp-launcher' && object.?type.orValue('') == 'Warning' &&
        !request.?dryRun.orValue(false)
    # An agent that is still trying, such as while the controller restarts, ends its Event's name with the reason.
    - name: is-final
      expression: >-
        !object.metadata.?name.orValue('').endsWith('.' + object.?reason.orValue('').lowerAscii())
  validations:
    # These tell of a build's trouble or of its cleanup. All other reasons are an agent's failure.
    - expression: >-
        object.?reason.orValue('') in [
          'MemoryNearLimit', 'OOMKill', 'ContainerKilled', 'PidsLimit', 'DiskFull', 'WorkspaceNotWritable',
          'CleanupHookFailed', 'BuildEvicted'
        ]
      message: an agent has failed
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $clusterName }}.count-failures
spec:
  policyName: {{ $clusterName }}.count-failures
  validationActions: [Audit]
{{- end }}

{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
{{- $text := .Files.Get "alerts.yaml" | replace "jenkins-agents" (join "|" $namespaces) }}
{{- $text = replace ".*jnlp-launcher.*" (replace "." "[.]" $clusterName) $text }}
{{- $group := first (fromYaml $text).groups }}
{{- $rules := list }}
{{- range $group.rules }}
{{- /* Unless injection looks at all agent pods, those without a label are as they should be. */}}
{{- if or (ne .alert "JnlpLauncherPodsHaveNoLabel") (and $.Values.injection.enabled (not $.Values.injection.podSelector)) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.alerts.labels }}
  labels: {{ toJson . }}
  {{- end }}
spec:
  groups:
    - name: {{ $group.name }}
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
{{- end }}
