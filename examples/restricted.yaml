# For a namespace that enforces the restricted Pod Security Standard, with a
# read-only root and an arbitrary UID.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent
  securityContext:
    runAsNonRoot: true
    runAsUser: 54321
    runAsGroup: 54321
    fsGroup: 54321
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: jnlp
      image: registry.example.com/jnlp-launcher-agent:VERSION
      # In the official image only UID 1000 can enter /home/jenkins. The plugin mounts the workspace here instead.
      workingDir: /agent
      env:
        - {name: HOME, value: /agent}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      readinessProbe:
        exec: {command: [jnlp-launcher, status]}
        periodSeconds: 2
      volumeMounts:
        - {name: tmp, mountPath: /tmp} # for builds; the launcher needs none
  volumes:
    - {name: tmp, emptyDir: {}}
