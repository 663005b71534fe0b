# The cases of make jenkins on kind, with the released Jenkins, its plugins and the official agent image.
# A change is tested with pinned versions. Each week the newest ones are tested, with the launcher's default limits.
name: jenkins
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read
jobs:
  builds:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    env:
      # The pinned versions are those of Jenkins' official chart 5.9.53.
      CONTROLLER: jenkins/jenkins:2.568.2-jdk21
      PLUGINS: --latest=false --plugins kubernetes:4540.v612369217f87 workflow-aggregator:608.v67378e9d3db_1
      AGENT: jenkins/inbound-agent:3385.vf1123fb_515da_-1
      # Not the address of kind's gateway: its nodes send DNS queries for that one to Docker.
      E2E_ADDRESS: 10.77.0.1
    steps:
      - name: Take the newest versions
        if: github.event_name == 'schedule'
        run: |
          {
            echo CONTROLLER=jenkins/jenkins:latest
            echo PLUGINS=--plugins kubernetes workflow-aggregator
            echo AGENT=jenkins/inbound-agent:latest
            echo LIMITS=default
          } >>"$GITHUB_ENV"
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - name: Get Jenkins and its plugins
        run: |
          read -ra plugins <<<"$PLUGINS"
          docker run --name jenkins "$CONTROLLER" jenkins-plugin-cli "${plugins[@]}"
          docker cp jenkins:/usr/share/jenkins/jenkins.war "$RUNNER_TEMP"
          docker cp jenkins:/usr/share/jenkins/ref/plugins "$RUNNER_TEMP"
      - name: Start kind
        run: |
          go install sigs.k8s.io/kind@v0.33.0
          kind create cluster --wait 5m --kubeconfig "$RUNNER_TEMP/kubeconfig" --config - <<'YAML'
          kind: Cluster
          apiVersion: kind.x-k8s.io/v1alpha4
          # The case out-of-memory needs the kernel to kill one process, and not its whole container.
          kubeadmConfigPatches:
            - |
              kind: KubeletConfiguration
              singleProcessOOMKill: true
          YAML
      - name: Give kind the images, under the names that the cases use
        run: |
          build() {
            docker build --tag "localhost/$1:test" "${@:2}"
            kind load docker-image "localhost/$1:test"
          }
          build jnlp-launcher-injector --file images/injector/Dockerfile .
          build company-agent --build-arg "AGENT_BASE=$AGENT" \
            --build-arg INJECTOR=localhost/jnlp-launcher-injector:test examples/entrypoint
          build jenkins/inbound-agent - <<<"FROM $AGENT"
          build tools - <<<"FROM busybox:1.37"
          build postgres - <<<"FROM postgres:17"
      - name: Let the tests serve the pods, also on the port of DNS
        run: |
          sudo ip address add "$E2E_ADDRESS/32" dev lo
          sudo sysctl net.ipv4.ip_unprivileged_port_start=53
      - run: >-
          make jenkins E2E_KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          JENKINS_WAR="$RUNNER_TEMP/jenkins.war" JENKINS_PLUGINS="$RUNNER_TEMP/plugins"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: consoles-and-logs
          path: bin/jenkins
