# The agent image in place of the stock one. The Kubernetes plugin adds the
# JENKINS_ variables, the workspace volume and restartPolicy: Never.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent # from the chart or deploy/; without it the pod cannot delete or replace itself
  containers:
    - name: jnlp
      image: registry.example.com/jnlp-launcher-agent:VERSION
