apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The namespace of the agent pods. This is the only line to change.
namespace: jenkins-agents
resources:
  - policy.yaml
  - rbac.yaml
sortOptions:
  order: fifo # the policy first, so that it is in force before the Role is
