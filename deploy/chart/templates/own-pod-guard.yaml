{{/*
The API server takes up to a second to load a policy. A Role counts at once, and so does a webhook's configuration.
So this one covers that second. It matches only requests that the policy refuses.
It has no server, so the call fails, which denies them.

It takes the root, a name and annotations.
*/}}
{{- define "jnlp-launcher.ownPod.guard" }}
{{- $root := first . }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ index . 1 }}
  annotations:
    admissions.enforcer/disabled: "true"
    {{- index . 2 | toYaml | nindent 4 }}
webhooks:
  - name: own-pod.jnlp-launcher.local
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 1
    matchPolicy: Equivalent
    objectSelector: {}
    clientConfig:
      service: {name: kubernetes, namespace: default, port: 443, path: /may-delete-only-its-own-pod}
    rules:
      {{- include "jnlp-launcher.ownPod.rules" $root | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ include "jnlp-launcher.namespaces" $root }}}
    matchConditions:
      {{- include "jnlp-launcher.ownPod.callers" $root | nindent 6 }}
      - name: is-another-pod
        expression: >-
          request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) != [request.?name.orValue('')]
{{- end }}

{{- if include "jnlp-launcher.podsEndThemselves" . }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".own-pod" }}
{{- include "jnlp-launcher.ownPod.guard" (list . $name (dict "argocd.argoproj.io/sync-wave" "-1")) }}

{{- /*
Helm creates Roles first. So a hook puts a copy in place before them, once the checks have passed.
A later hook of the same name replaces that copy, and is then deleted.
Uninstalling needs none of this: Roles go first there too.

Argo CD cannot take two hooks of one name, and follows the sync wave above instead.
It renders the chart without a cluster, so that lookup finds nothing.
*/}}
{{- if lookup "v1" "Namespace" "" "default" }}
{{- $copy := print $name "-while-installing" }}
{{- include "jnlp-launcher.ownPod.guard" (list . $copy (dict
  "helm.sh/hook" "pre-install,pre-upgrade,pre-rollback"
  "helm.sh/hook-weight" "9"
  "helm.sh/hook-delete-policy" "before-hook-creation")) }}
{{- include "jnlp-launcher.ownPod.guard" (list . $copy (dict
  "helm.sh/hook" "post-install,post-upgrade,post-rollback,post-delete"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded")) }}
{{- end }}
{{- end }}
