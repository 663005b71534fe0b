# docs/reference/chart.md describes each value.
# A new value also needs its default in the templates, because helm upgrade --reuse-values does not read this file.

# Where agent pods run. The namespaces must exist. Empty means the release's.
agentNamespaces: []

# What a pod may do: self-delete (post Events and evict itself), delete (the same, by a deletion), events or none.
permissions: self-delete

# The service accounts that get those permissions, in each of the namespaces.
# Pods whose template names none use "default".
serviceAccounts: [jenkins-agent]
# Create those that do not exist.
createServiceAccounts: true

injection:
  # Add the launcher to agent pods as they are created.
  enabled: false
  # policy, webhook, or auto: the policy where the cluster has that API.
  method: auto
  # enforce, or audit, which only labels and annotates the pods.
  mode: enforce
  # A label selector, with matchLabels and matchExpressions. Other pods are left alone.
  podSelector: {}
  # The share of those pods that is injected. The others are treated as in audit.
  percent: 100
  # Test a new image or new settings in Jobs, before anything changes.
  checks: true
  # How the binary gets into the pod: init-container or image-volume.
  delivery: init-container
  # The architectures that the injector image is built for. A pod that selects another is left alone.
  architectures: [amd64, arm64]

  # An image pattern matches under any registry and with any digest, and with any tag unless it names one.
  # In a pattern, * matches anything but a slash. Alone it matches every image.
  #
  # Agent images that get the launcher through JENKINS_JAVA_BIN, and keep their entrypoint.
  # The default is [jenkins/inbound-agent], or none if agentImages is set.
  images: null
  # Agent images whose script ignores that variable. The launcher replaces their entrypoint.
  agentImages: []
  # Images whose entrypoint is dockerd-entrypoint.sh.
  dindImages: ["docker:*dind*"]

  # Raise the grace period to this, for draining, where each of a pod's containers is sure to exit.
  terminationGracePeriodSeconds: null
  # Annotations for injected pods. A template's own value wins.
  podAnnotations: {}

# The injector image, from images/injector/Dockerfile. Injection needs it.
image:
  repository: ""
  tag: ""
# For injected pods and the chart's own. The Secrets must exist in each of the agents' namespaces.
imagePullSecrets: []

webhook:
  # The default is the injector's image, with -webhook in place of -injector.
  image:
    repository: ""
    tag: ""
  # Where it runs. The default is the release's namespace, or RELEASE-system if agents run there.
  namespace: ""
  # Get the certificate from cert-manager. Otherwise each pod makes its own.
  certManager: false
  replicas: 2
  # For clusters whose API server cannot reach pods, such as EKS with an overlay network.
  hostNetwork: false
  port: 8443
  # The default is requests of 250m and 64Mi, and limits of 1 and 128Mi.
  resources: {}
  nodeSelector: {}
  priorityClassName: ""

alerts:
  # Count the agents' failures in the API server's metrics, and create a PrometheusRule.
  enabled: false
  # The labels by which your Prometheus selects its rules.
  labels: {}

ownPods:
  # For the pods of the checks, of helm test and of the webhook.
  tolerations: []
  # For the first two, if a LimitRange refuses their limits of 100m and 128Mi.
  resources: {}

# LAUNCHER_ variables for the injected containers. A template's own value wins.
settings: {}

# File names and scripts, for the agent's container.
hooks:
  cleanup: {}
  start: {}
# PEM certificates that the agent trusts for the controller, besides Java's own.
caBundle: ""

# A directory in which pods share the controller's jars, for the agent's container.
jarCache:
  # A volume source, such as {persistentVolumeClaim: {claimName: jars}}.
  volume: {}
  subPath: ""
