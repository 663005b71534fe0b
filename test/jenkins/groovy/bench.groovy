// The Pipeline of the benchmarks. It prints its readings at its end, where they are easy to find after 100 MB.
podTemplate(yaml: '''
spec:
  containers:
    - name: jnlp
      image: "{{AGENT_IMAGE}}"
      resources: {limits: {{LIMITS}}}
      env: [{name: JAVA_OPTS, value: "{{OPTIONS}}"}]
''') {
  node(POD_LABEL) {
    def readings = "node=${System.currentTimeMillis()}"
    sh 'true'
    readings += " step=${System.currentTimeMillis()} "
    // The container's CPU time is in nanoseconds.
    readings += sh(returnStdout: true, script: '''
      test "$JAVA_OPTS" = "{{OPTIONS}}"
      cpu=$(cat /sys/fs/cgroup/cpu*/cpuacct.usage 2>/dev/null | head -1 | grep . ||
        sed -n 's/^usage_usec \\(.*\\)/\\1000/p' /sys/fs/cgroup/cpu.stat)
      echo "cpu=$cpu bytes=$(cat /sys/class/net/eth0/statistics/rx_bytes)"
    ''').trim()

    def stashTime = 0
    def logTime = 0
    for (isStash in [{{STASHES}}]) {
      sh '[ -e data ] || { head -c 62914560 /dev/urandom > data; head -c 74000000 /dev/urandom | base64 > lines; }'
      def began = System.currentTimeMillis()
      if (isStash) {
        stash name: 'data', includes: 'data'
        stashTime += System.currentTimeMillis() - began
      } else {
        sh 'cat lines'
        logTime += System.currentTimeMillis() - began
      }
    }
    echo "readings: $readings stash=$stashTime log=$logTime"
  }
}
