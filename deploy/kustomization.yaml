apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The namespace of the agent pods. This is the only line to change.
namespace: jenkins-agents
resources:
  - guard.yaml
  - policy.yaml
  - rbac.yaml
sortOptions:
  order: fifo # the Role last, so that what narrows it is in force before it is
replacements:
  - source: {kind: Role, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.0.namespaceSelector.matchExpressions.0.values.0]
