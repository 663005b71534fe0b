# Builds that run kind. Only the dind container has the pod's token, so kubectl
# in a build is not confused by it, and that container does the deleting.
# Without a token of its own, an agent that cannot connect keeps trying, and its pod is not replaced.
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: jenkins-agent
  automountServiceAccountToken: false
  containers:
    # It comes first, so that it is there to see an agent that fails at once.
    - name: dind
      image: registry.example.com/jnlp-launcher-dind:VERSION
      args: [dockerd, --host=unix:///docker/docker.sock, --group=1000] # and no TCP port
      securityContext: {privileged: true}
      env:
        - {name: DOCKER_HOST, value: "unix:///docker/docker.sock"}
        - {name: LAUNCHER_NEST_CGROUPS, value: "true"} # nodes count against this container's limits
      volumeMounts:
        - {name: socket, mountPath: /docker}
        - {name: images, mountPath: /var/lib/docker}
        - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    # Builds need docker, kind and kubectl: the Dockerfile beside this file adds them to this image.
    - name: jnlp
      image: registry.example.com/jnlp-launcher-agent:VERSION
      env:
        - {name: DOCKER_HOST, value: "unix:///docker/docker.sock"}
        - {name: LAUNCHER_WAIT_FOR, value: docker} # Jenkins gets this agent only once the daemon answers
        - name: POD_NAME # without a token, this proves that the daemon is the pod's own
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
      volumeMounts:
        - {name: socket, mountPath: /docker}
  volumes:
    - {name: socket, emptyDir: {}}
    - {name: images, emptyDir: {}}
    - name: token
      projected:
        sources:
          - serviceAccountToken: {path: token}
          - configMap: {name: kube-root-ca.crt}
