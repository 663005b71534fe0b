# Values for the official jenkins/jenkins chart. Apply deploy/ to the agents' namespace first.
agent:
  namespace: jenkins-agents
  image:
    registry: registry.example.com
    repository: jnlp-launcher-agent
    tag: VERSION
  serviceAccount: jenkins-agent
  # The chart passes secret and name as arguments too. The launcher takes that,
  # but they would show in the pod's spec twice.
  args: ""
  # Keep this above LAUNCHER_CONNECT_TIMEOUT, or Jenkins gives up before the cause is printed.
  connectTimeout: 100
  envVars:
    - name: LAUNCHER_CONNECT_TIMEOUT
      value: 60s
