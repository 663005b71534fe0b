# The agent image in place of the stock one. The Kubernetes plugin adds the
# JENKINS_ variables, the workspace volume and restartPolicy: Never.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent # from deploy/; without it the pod cannot delete itself
  containers:
    - name: jnlp
      image: registry.example.com/jnlp-launcher-agent:VERSION
