# Never apply this without policy.yaml: alone, it lets any build evict every
# pod in the namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jenkins-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jnlp-launcher
rules:
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # The marker. It grants nothing, and puts its holders under policy.yaml.
  - apiGroups: [jnlp-launcher]
    resources: [pods]
    verbs: [own-only]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jnlp-launcher
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: jnlp-launcher
subjects:
  - kind: ServiceAccount
    name: jenkins-agent
