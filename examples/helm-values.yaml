# Values for the official jenkins/jenkins chart, on a cluster without injection.
# Install deploy/chart first. docs/rollout.md says which templates each part reaches.
controller:
  # For each template that names no agent image.
  javaOpts: -Dorg.csanchez.jenkins.plugins.kubernetes.pipeline.PodTemplateStepExecution.defaultImage=registry.example.com/jnlp-launcher-agent:VERSION
agent:
  namespace: jenkins-agents
  # For the chart's own template.
  image:
    registry: registry.example.com
    repository: jnlp-launcher-agent
    tag: VERSION
  serviceAccount: jenkins-agent
  # The chart passes secret and name as arguments too. The launcher takes that,
  # but they would show in the pod's spec twice.
  args: ""
  # For every template, whatever its agent image.
  defaultsProviderTemplate: launcher
  podTemplates:
    launcher: |
      - name: launcher
        nodeUsageMode: EXCLUSIVE
        yamlMergeStrategy: merge
        inheritYamlMergeStrategy: true
        yaml: |
          spec:
            serviceAccountName: jenkins-agent
            volumes: [{name: launcher, emptyDir: {}}]
            initContainers:
              - name: launcher
                image: registry.example.com/jnlp-launcher-injector:VERSION
                volumeMounts: [{name: launcher, mountPath: /launcher}]
            containers:
              - name: jnlp
                command: [/launcher/jnlp-launcher]
                volumeMounts: [{name: launcher, mountPath: /launcher, readOnly: true}]
