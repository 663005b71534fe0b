# A pod as the Kubernetes plugin would create it. Nothing here names the launcher.
apiVersion: v1
kind: Pod
metadata:
  name: agent
spec:
  restartPolicy: Never
  containers:
    - name: jnlp
      image: tutorial/jenkins/inbound-agent:1
      env:
        - {name: JENKINS_SECRET, value: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}
        - {name: JENKINS_AGENT_NAME, value: agent}
        - {name: JENKINS_AGENT_WORKDIR, value: /home/jenkins/agent}
      volumeMounts:
        - {name: workspace-volume, mountPath: /home/jenkins/agent}
    - name: tools
      image: tutorial/jenkins/inbound-agent:1
      command: [sleep, 99d]
      resources:
        limits: {memory: 256Mi}
      volumeMounts:
        - {name: workspace-volume, mountPath: /home/jenkins/agent}
  volumes:
    - {name: workspace-volume, emptyDir: {}}
