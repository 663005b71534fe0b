{{/* Which callers are limited to their own pod. */}}
{{- define "jnlp-launcher.ownPod.callers" -}}
- name: holds-the-marker
  expression: >-
    request.userInfo.username.startsWith('system:serviceaccount:') &&
    authorizer.group('jnlp-launcher').resource('pods').namespace(request.namespace).check('own-only').allowed()
# RBAC does not say which Role has allowed a deletion. But an account that may also patch pods or delete
# them all, as with "edit", can end any pod anyway. A third check would exceed an expression's cost limit.
- name: holds-no-more
  expression: >-
    request.userInfo.username.startsWith('system:serviceaccount:') &&
    !['patch', 'deletecollection'].exists(verb, authorizer.group('').resource('pods').namespace(request.namespace).check(verb).allowed())
{{- end }}

{{- define "jnlp-launcher.ownPod.rules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  operations: [DELETE]
  resources: [pods]
  scope: "*"
- apiGroups: [""]
  apiVersions: [v1]
  operations: [CREATE]
  resources: [pods/eviction]
  scope: "*"
{{- end }}

{{/* Narrows the Role's evictions or deletions to the caller's own pod, which RBAC cannot express. */}}
{{- define "jnlp-launcher.ownPod" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{ toJson . }}
spec:
  failurePolicy: Fail
  # Argo CD compares this with the stored policy, so it spells out what the API server would fill in.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      {{- include "jnlp-launcher.ownPod.rules" . | nindent 6 }}
  matchConditions:
    {{- include "jnlp-launcher.ownPod.callers" . | nindent 4 }}
  variables:
    # Admission does not see the pod of an eviction. The API server checks the precondition against it.
    - name: uid
      expression: >-
        request.operation == 'DELETE' ? oldObject.metadata.uid : object.?deleteOptions.?preconditions.?uid.orValue('')
    - name: name
      expression: >-
        request.operation == 'DELETE' ? oldObject.metadata.name : request.name
  validations:
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) == [variables.name]
      reason: Forbidden
      message: this service account may delete only the pod that its token is bound to
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-uid'].orValue([]) == [variables.uid]
      reason: Forbidden
      message: this service account may delete only the pod that its token is bound to, and an eviction needs its UID as a precondition
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{ toJson . }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}

{{/* "true" if the cluster has this release's policy already, and that covers evictions. */}}
{{- define "jnlp-launcher.ownPod.isInForce" -}}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".own-pod" }}
{{- $policy := lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" $name }}
{{- $binding := lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicyBinding" "" $name }}
{{- if and $binding (dig "spec" "matchConstraints" dict $policy | toJson | contains "pods/eviction") }}true{{ end }}
{{- end }}

{{/*
The annotations of a copy for the time of an install, given the root and "pre" or "post".
It comes before the checks' Jobs, which give the API server time to load it. If they fail, it stays until Helm's next run.
A rollback to this revision may come at any time, so it always gets a copy.
*/}}
{{- define "jnlp-launcher.ownPod.hook" -}}
{{- $when := last . }}
{{- $events := list (print $when "-rollback") }}
{{- if not (include "jnlp-launcher.ownPod.isInForce" (first .)) }}
{{- $events = concat $events (list (print $when "-install") (print $when "-upgrade")) }}
{{- if eq $when "post" }}{{ $events = append $events "post-delete" }}{{ end }}
{{- end -}}
helm.sh/hook: {{ join "," $events }}
helm.sh/hook-weight: "-9"
helm.sh/hook-delete-policy: before-hook-creation{{ if eq $when "post" }},hook-succeeded{{ end }}
{{- end }}

{{- if include "jnlp-launcher.podsEndThemselves" . }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail (printf "permissions=%s needs the ValidatingAdmissionPolicy of Kubernetes 1.30; set permissions=events" .Values.permissions) }}
{{- end }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".own-pod" }}
{{- include "jnlp-launcher.ownPod" (dict "name" $name "annotations" (dict "argocd.argoproj.io/sync-wave" "-1")) }}

{{- /*
Helm creates Roles before policies. So a hook puts a copy of the policy in place first, and a later hook of
the same name replaces that copy and is then deleted. Uninstalling needs none of this: Roles go first there too.

Argo CD cannot take two hooks of one name, and follows the sync wave above instead.
It renders the chart without a cluster, so that lookup finds nothing.
*/}}
{{- if lookup "v1" "Namespace" "" "default" }}
{{- range list "pre" "post" }}
{{- $hook := include "jnlp-launcher.ownPod.hook" (list $ .) | fromYaml }}
{{- include "jnlp-launcher.ownPod" (dict "name" (print $name "-while-installing") "annotations" $hook) }}
{{- end }}
{{- end }}
{{- end }}
