# Builds the images on their real bases, and tests them with the real agent.
name: images
on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x # go.mod names the oldest, which has known vulnerabilities
          check-latest: true
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - run: make images VERSION=test
      - name: The agent image diagnoses a bad URL with its real Java, and uses its archive
        run: |
          status=0
          docker run --network none -e JENKINS_URL=http://127.0.0.1:1/ -e JENKINS_SECRET=0123456789abcdef -e JENKINS_AGENT_NAME=test \
            -e LAUNCHER_OUTAGE_TIMEOUT=1s localhost/jnlp-launcher-agent:test >log 2>&1 || status=$?
          cat log
          test "$status" = 69
          grep -q 'Setting up agent' log
          if grep -q 'start-up archive' log; then exit 1; fi
      - name: The webhook starts, and asks for its policy
        run: docker run localhost/jnlp-launcher-webhook:test 2>&1 | grep policy.yaml
      - name: The injector installs the launcher and its shims
        run: |
          mkdir -m 777 installed
          docker run -v "$PWD/installed:/launcher" localhost/jnlp-launcher-injector:test
          installed/jenkins-agent version
          test -x installed/shims/java
          test -x installed/jnlp-init
      - name: The dind image removes a real kind cluster on SIGTERM
        run: |
          CGO_ENABLED=0 GOBIN="$PWD/installed" go install sigs.k8s.io/kind@v0.33.0
          docker run -d --name dind --privileged -v "$PWD/installed/kind:/usr/local/bin/kind" localhost/jnlp-launcher-dind:test
          timeout 60 sh -c 'until docker exec dind docker info; do sleep 1; done'
          docker exec dind kind create cluster
          docker stop -t 30 dind
          docker logs dind 2>&1 | grep 'removed 1 kind cluster'
      - name: Conformance with the image's agent.jar
        run: |
          docker cp "$(docker create localhost/jnlp-launcher-agent:test):/usr/share/jenkins/agent.jar" "$RUNNER_TEMP/agent.jar"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update
          sudo apt-get install -y nginx-light tinyproxy-bin
          make conformance AGENT_JAR="$RUNNER_TEMP/agent.jar"
