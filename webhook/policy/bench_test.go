package policy_test

import "testing"

func BenchmarkApply(b *testing.B) {
	p := compile(b, "")
	pod := parse(b, `
metadata: {name: build}
spec:
  containers:
    - {name: jnlp, image: jenkins/inbound-agent, env: [{name: JENKINS_SECRET}]}
    - {name: maven, image: maven, command: [sleep, 99d]}
    - {name: dind, image: "docker:dind"}`)
	for b.Loop() {
		apply(b, p, pod)
	}
}
