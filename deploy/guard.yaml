# The API server takes up to a second to load policy.yaml. The Role counts at once, and so does this.
# It matches only evictions that the policy refuses. It has no server, so the call fails, which denies them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: jnlp-launcher-own-pod
  annotations:
    admissions.enforcer/disabled: "true" # AKS would change the namespaceSelector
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
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods/eviction]
        scope: "*"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: [set-by-the-kustomization]
    matchConditions:
      - name: holds-the-marker
        expression: >-
          request.userInfo.username.startsWith('system:serviceaccount:') &&
          authorizer.group('jnlp-launcher').resource('pods').namespace(request.namespace).check('own-only').allowed()
      - name: holds-no-more
        expression: >-
          request.userInfo.username.startsWith('system:serviceaccount:') &&
          !['patch', 'deletecollection'].exists(verb, authorizer.group('').resource('pods').namespace(request.namespace).check(verb).allowed())
      - name: is-another-pod
        expression: >-
          request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) != [request.name]
