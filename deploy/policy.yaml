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
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [pods]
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
  validations:
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) == [oldObject.metadata.name] &&
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-uid'].orValue([]) == [oldObject.metadata.uid]
      reason: Forbidden
      message: this service account may delete only the pod that its token is bound to
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jnlp-launcher-own-pod
spec:
  policyName: jnlp-launcher-own-pod
  validationActions: [Deny]
