# Narrows the Role in rbac.yaml to the caller's own pod, which RBAC cannot
# express. Needs Kubernetes 1.30 or newer.
#
# The policy names no namespace and no account, so no renaming can leave the
# Role unguarded. It applies to each service account that holds the Role's marker.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: jnlp-launcher-own-pod
spec:
  failurePolicy: Fail
  # Argo CD compares this with the stored policy, so it spells out what the API server would fill in.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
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
  matchConditions:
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
metadata:
  name: jnlp-launcher-own-pod
spec:
  policyName: jnlp-launcher-own-pod
  validationActions: [Deny]
