# A pod in a service mesh. Until the proxy is up the pod has no network, so the agent waits for it.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent
  containers:
    - name: jnlp
      image: registry.example.com/jnlp-launcher-agent:VERSION
      env:
        # That is Istio's proxy. For Linkerd's, use http://localhost:4191/ready.
        - {name: LAUNCHER_WAIT_FOR, value: "http://localhost:15021/healthz/ready"}
