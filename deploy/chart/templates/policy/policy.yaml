{{/*
The one policy. The API server runs it where it can, and the webhook runs the same text elsewhere.

Read its parts in this order:
  _match.tpl      which pods it looks at
  _words.tpl      what each container runs
  _script.tpl     which shell scripts end in a command that only waits
  _shapes.tpl     how each container gets the launcher
  _volumes.tpl    where the binary and the launchers' state go
  _obstacles.tpl  which pods are left alone all the same
  _facts.tpl      what the launchers are told about their pod
  _status.tpl     whether this pod is injected, and what its label and annotations say
  _patch*.tpl     the changes

webhook/policy/testdata has a pod for each shape, before and after. "make policy" runs the policy against them.
*/}}
{{- define "jnlp-launcher.policySpec" -}}
failurePolicy: Ignore # a pod without the launcher is better than none
reinvocationPolicy: Never
matchConstraints:
  matchPolicy: Equivalent # the default, which Argo CD would show as a difference
  resourceRules:
    {{- include "jnlp-launcher.rules" . | nindent 4 }}
  {{- include "jnlp-launcher.selectors" . | nindent 2 }}
matchConditions:
  {{- include "jnlp-launcher.policy.match" . | nindent 2 }}
variables:
  {{- include "jnlp-launcher.policy.words" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.script" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.shapes" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.volumes" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.obstacles" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.facts" . | nindent 2 }}
  {{- include "jnlp-launcher.policy.status" . | nindent 2 }}
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        {{- include "jnlp-launcher.policy.fallback" . | nindent 8 }}
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        {{- include "jnlp-launcher.policy.patch" . | nindent 8 }}
{{- end }}

{{- if eq (include "jnlp-launcher.method" .) "policy" }}
{{- $version := include "jnlp-launcher.policyVersion" . }}
{{- if not $version }}
{{- fail (printf "injection.method=policy needs the MutatingAdmissionPolicy API, which Kubernetes %s does not serve by default. Set injection.method=auto to use the webhook. With helm template, give the cluster's version in --kube-version." .Capabilities.KubeVersion.Version) }}
{{- end }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".inject" }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  annotations:
    argocd.argoproj.io/sync-wave: "1" # after the ConfigMap that injected pods mount
spec:
  {{- include "jnlp-launcher.policySpec" . | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  policyName: {{ $name }}
{{- end }}
