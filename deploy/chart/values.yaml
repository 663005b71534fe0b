# Where agent pods run. The namespaces must exist. Empty means the release's.
agentNamespaces: []

# What a failed pod may do: self-delete (post an Event and delete itself), events or none.
permissions: self-delete

# The service accounts that get those permissions, in each of the namespaces.
# One that does not exist is created. Pods whose template names none use "default".
serviceAccounts: [jenkins-agent]

injection:
  # Add the launcher to agent pods as they are created.
  enabled: false
  # Images whose entrypoint is jenkins-agent, and those whose entrypoint is dockerd-entrypoint.sh.
  # A pattern matches under any registry and with any digest, and with any tag unless it names one. * matches anything but a slash.
  agentImages: [jenkins/inbound-agent]
  dindImages: ["docker:*dind*"]

# The injector image, from images/injector/Dockerfile. Injection needs it.
image:
  repository: ""
  tag: ""

# LAUNCHER_ variables for the injected containers. A template's own value wins.
settings: {}
