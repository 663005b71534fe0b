# Stock images, unchanged. An init container brings the launcher along, and it
# replaces both the agent's entrypoint and the tool container's cat or sleep.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent
  initContainers:
    - name: launcher
      image: registry.example.com/jnlp-launcher-injector:VERSION
      args: [install, /launcher]
      volumeMounts:
        - {name: launcher, mountPath: /launcher}
  containers:
    - name: jnlp
      image: jenkins/inbound-agent:3385.vf1123fb_515da_-1
      command: [/launcher/jnlp-launcher]
      volumeMounts:
        - {name: launcher, mountPath: /launcher, readOnly: true}
    - name: maven
      image: maven:3.9-eclipse-temurin-21
      command: [/launcher/jnlp-launcher, sidecar]
      volumeMounts:
        - {name: launcher, mountPath: /launcher, readOnly: true}
  volumes:
    - {name: launcher, emptyDir: {}}
