package main

import (
	"fmt"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

const usage = `jnlp-launcher is PID 1 for the containers of a Jenkins agent pod.

Usage:
  jnlp-launcher [agent options] [SECRET NAME]   check, run and supervise the agent, then clean up
  jnlp-launcher PROGRAM                         run one program in its place, such as sh
  jnlp-launcher sidecar [-- COMMAND...]         be PID 1 of any other container in the pod
  jnlp-launcher sidecar DURATION                the same, in place of sleep
  jnlp-launcher check [--json] [agent options]  try everything once, and change nothing
  jnlp-launcher check --settings                only validate the LAUNCHER_ variables
  jnlp-launcher status                          exit 0 if this pod's agent is connected
  jnlp-launcher report [--json]                 print what each container has used, and any incidents
  jnlp-launcher cleanup                         remove kind clusters and run the hooks now
  jnlp-launcher install DIR                     copy itself into DIR, also as jenkins-agent and shims/*
  jnlp-launcher warm                            at image build: make a JVM start-up archive
  jnlp-launcher version
  jnlp-launcher help
  jnlp-launcher -help | -version                ask agent.jar

The stock script's variables:
  JENKINS_URL, JENKINS_SECRET, JENKINS_AGENT_NAME or JENKINS_NAME, JENKINS_TUNNEL,
  JENKINS_WEB_SOCKET, JENKINS_AGENT_WORKDIR, JENKINS_DIRECT_CONNECTION, JENKINS_PROTOCOLS,
  JENKINS_INSTANCE_IDENTITY, REMOTING_OPTS, JENKINS_AGENT_FILE, JENKINS_JAVA_BIN, JAVA_HOME,
  JENKINS_JAVA_OPTS or JAVA_OPTS
JENKINS_SECRET_FILE holds the secret, if nothing else gives it.

Settings (a duration is 90, 30s, 5m or 1d; 0 turns one of the first five limits off):
`

func help([]string, config.Env) int {
	fmt.Print(usage)
	for _, v := range config.Variables() {
		if v.Default != "" {
			v.Name += " (default: " + v.Default + ")"
		}
		fmt.Printf("  %s\n      %s\n", v.Name, v.Help)
	}
	return 0
}
