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
{{- if include "jnlp-launcher.podsEndThemselves" . }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail (printf "permissions=%s needs the ValidatingAdmissionPolicy of Kubernetes 1.30; set permissions=events" .Values.permissions) }}
{{- end }}
{{- $name := print (include "jnlp-launcher.clusterName" .) ".own-pod" }}
{{- $metadata := dict "name" $name "annotations" (dict "argocd.argoproj.io/sync-wave" "-1") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{ toJson $metadata }}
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
metadata: {{ toJson $metadata }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
