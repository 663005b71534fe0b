{{- /*
The API server takes up to a second to load a policy, and a Role counts at once. So does a webhook's configuration.
Helm can wait only for a Job. Where none runs, and builds may already have tokens, this stands in for the new policy.

It matches only requests that the policy refuses, and has no server. So the call fails, which denies them.
The next upgrade finds the policy in force, and removes it. Argo CD finds no account, and pauses between its waves.
*/}}
{{- $namespaces := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".own-pod" }}
{{- $needed := false }}
{{- if and (include "jnlp-launcher.podsEndThemselves" .) (not (include "jnlp-launcher.checks" . | fromJsonArray)) }}
{{- if not (include "jnlp-launcher.ownPod.isInForce" .) }}
{{- range $namespace := $namespaces }}
{{- range $.Values.serviceAccounts }}
{{- $needed = or $needed (lookup "v1" "ServiceAccount" $namespace . | empty | not) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- if $needed }}
{{- /* As with the policy, a copy comes before the Role, and a later hook removes that copy. */}}
{{- range $when := list "pre" "" "post" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}{{ if $when }}-while-installing{{ end }}
  annotations:
    admissions.enforcer/disabled: "true"
    {{- if $when }}
    {{- include "jnlp-launcher.ownPod.hook" (list $ $when) | nindent 4 }}
    {{- end }}
webhooks:
  - name: own-pod.jnlp-launcher.local
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 1
    clientConfig:
      service: {name: kubernetes, namespace: default, path: /may-delete-only-its-own-pod}
    rules:
      {{- include "jnlp-launcher.ownPod.rules" $ | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson $namespaces }}}
    matchConditions:
      {{- include "jnlp-launcher.ownPod.callers" $ | nindent 6 }}
      - name: is-another-pod
        expression: >-
          request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) != [request.?name.orValue('')]
{{- end }}
{{- end }}
