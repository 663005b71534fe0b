//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

const (
	wrappedImage   = "localhost/corp/jenkins/inbound-agent:wrapped"
	otherImage     = "localhost/corp/builder:test"
	oldJavaImage   = "localhost/corp/builder:old-java"
	ownScriptImage = "localhost/corp/builder:own-script"
	twoJavasImage  = "localhost/corp/builder:two-javas"
	plainJavaImage = "localhost/corp/builder:plain-java"
	pickyToolImage = "localhost/corp/tool:picky"
)

// teamImages are agent images such as teams build on the official one, by their Dockerfiles' steps.
var teamImages = map[string]string{
	wrappedImage: `RUN sed -i 's/ -jar / -Dpatched=1 -jar /' /usr/local/bin/jenkins-agent && ` +
		`printf '#!/bin/sh\necho wrapped >> /tmp/wrapper\nexec jenkins-agent "$@"\n' > /wrapper && chmod +x /wrapper
		ENTRYPOINT ["/wrapper"]`,
	otherImage: `ENV JAVA_OPTS=-Dimage=1`,
	// This JDK is a stand-in, which says that the jar is too new for it.
	oldJavaImage: `RUN mkdir -p /opt/jdk-11/bin && cd /opt/jdk-11/bin && printf '#!/bin/sh\necho >&2 "` +
		`java.lang.UnsupportedClassVersionError: hudson/remoting/Launcher has been compiled by a more recent version of the ` +
		`Java Runtime (class file version 61.0), this version of the Java Runtime only recognizes class file versions up to 55.0` +
		`"\nexit 1\n' > java && chmod +x java
		RUN echo 'JAVA_VERSION="11.0.2"' > /opt/jdk-11/release
		ENV JAVA_HOME=/opt/jdk-11`,
	ownScriptImage: `RUN sed -i '2i unset JENKINS_JAVA_BIN' /usr/local/bin/jenkins-agent`,
	// This Java 11 is a stand-in, which runs the other Java. Its keytool and it tell that they have run.
	twoJavasImage: `RUN mkdir -p /opt/jdk-11/bin && cd /opt/jdk-11 && echo 'JAVA_VERSION="` + oldestJava() + `"' > release && ` +
		`printf '#!/bin/sh\nfor a; do shift; [ "$a" = -XX:+UseConcMarkSweepGC ] || set -- "$@" "$a"; done\n` +
		`RELEASE=11 exec ` + javaHome + `/bin/java "$@"\n' > bin/java && ` +
		`printf '#!/bin/sh\necho keytool 11\n' > bin/keytool && chmod +x bin/*`,
	// As OpenShift's agent image does, it runs the java on PATH.
	plainJavaImage: `RUN printf '#!/bin/sh\necho ran > /tmp/entrypoint\nexec java -jar /usr/share/jenkins/agent.jar ` +
		`-url $JENKINS_URL -secret $JENKINS_SECRET -name $JENKINS_NAME\n' > /run-jnlp-client && chmod +x /run-jnlp-client
		ENV PATH=` + javaHome + `/bin:/usr/local/bin:/bin
		ENTRYPOINT ["/run-jnlp-client"]`,
	pickyToolImage: `RUN printf '#!/bin/sh\ncase $1 in cat) exec "$@" ;; *) exit 2 ;; esac\n' > /picky && chmod +x /picky
		ENV LAUNCHER_LOG_LEVEL=verbose
		STOPSIGNAL SIGQUIT
		ENTRYPOINT ["/picky"]`,
}

// oldestJava is the version that a stand-in for an old Java may claim. The real jar's classes prove that 11 is too old.
func oldestJava() string {
	if rig.AgentJar() != "" {
		return "17.0.2"
	}
	return "11.0.2"
}

// commandLines returns those of all processes in the agent's container.
func (p *pod) commandLines() string {
	p.Helper()
	return p.exec("jnlp", `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`)
}

func TestAnImageKeepsItsEntrypoint(t *testing.T) {
	install(t, "--set=injection.images={*}")
	for _, c := range []struct {
		name, container string
		// once is what the JVM's command line must have exactly once.
		once []string
	}{
		{"official", `image: STOCK_AGENT, env: [{name: JAVA_OPTS, value: -Dpod=1}]`, []string{"-Dpod=1"}},
		{"wrapped", `image: "` + wrappedImage + `", env: [{name: JAVA_OPTS, value: -Dpod=1}]`, []string{"-Dpod=1", "-Dpatched=1"}},
		{"other-name", `image: "` + otherImage + `"`, []string{"-Dimage=1"}},
		{"behind-a-shell", `image: "` + otherImage + `", command: [sh, -c, "umask 002; exec jenkins-agent"]`, []string{"-Dimage=1"}},
		{"old-java", `image: "` + oldJavaImage + `"`, []string{javaHome + "/bin/java"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			template := spec(`containers: [{name: jnlp, ` + c.container + `}]`)
			failing := start(t, c.name+"-failing", template, badTunnel()...)
			p := start(t, c.name, template)
			log := p.connected()
			commandLines := p.commandLines()
			for _, word := range append(c.once, "-noReconnectAfter", "-workDir") {
				if strings.Count(commandLines, word) != 1 {
					t.Errorf("not one %s in: %s", word, commandLines)
				}
			}
			// A Java that fails is worth a warning.
			complains := strings.Contains(log.Log(), "jnlp-launcher WARN") && c.name != "old-java"
			if strings.Contains(commandLines, standin.Secret) || complains {
				t.Errorf("the secret shows, or the launcher complains:\n%s\n%s", commandLines, log.Log())
			}
			if c.name == "wrapped" && p.exec("jnlp", "cat /tmp/wrapper") != "wrapped\n" {
				t.Error("the wrapper has not run once")
			}
			p.delete()
			p.exited("jnlp", 143)
			failing.leftItsCause("HostNotFound")
		})
	}

	t.Run("the shell stays", func(t *testing.T) {
		template := spec(`containers: [{name: jnlp, image: STOCK_AGENT, command: [sh, -c, "jenkins-agent; exit $?"]}]`)
		log := start(t, "shell-stays", template).connected().Log()
		if strings.Count(log, "jnlp-launcher WARN") != 1 || !strings.Contains(log, "PID 1") {
			t.Errorf("not one warning about the shell:\n%s", log)
		}
		// The shell might start another agent, so the launcher leaves the pod to Jenkins.
		failing := start(t, "shell-stays-failing", template, badTunnel()...)
		failing.exited("jnlp", 69)
		contains(t, failing.events(), "jnlp-launcher HostNotFound: ")
		if deleted := mustRun(t, "get", "pod", failing.name, "-o", "jsonpath={.metadata.deletionTimestamp}"); deleted != "" {
			t.Errorf("the pod was deleted at %s", deleted)
		}
	})

	t.Run("the variable is ignored", func(t *testing.T) {
		log := start(t, "own-script", spec(`containers: [{name: jnlp, image: "`+ownScriptImage+`"}]`)).follow("jnlp")
		check(t, log.Await("INFO: Connected"))
		if strings.Contains(log.Log(), "jnlp-launcher") {
			t.Errorf("the launcher has run:\n%s", log.Log())
		}
	})
}

func TestAnImageVolumeNeedsNoInitContainer(t *testing.T) {
	needImageVolumes(t)
	install(t, "--set=injection.delivery=image-volume")
	helm(t, "test", release)
	template := spec(`containers: [{name: jnlp, image: STOCK_AGENT}, {name: a, image: BUSYBOX, args: [sleep, 99d]}]`)
	template = withMetadata(template, "annotations: {jnlp-launcher/wrap: a}")
	if admitted := dryRun(t, template); strings.Contains(admitted, "initContainers") {
		t.Errorf("it has one:\n%s", admitted)
	}
	p := start(t, "image-volume", template)
	p.connected()
	check(t, p.follow("a").Await("following the agent"))
	p.delete()
	p.exited("a", 143)
}

// BenchmarkInjection times a stock pod from its creation to its agent's connection, with and without injection.
func BenchmarkInjection(b *testing.B) {
	template := spec(`containers: [{name: jnlp, image: STOCK_AGENT, resources: {limits: {cpu: 512m, memory: 512Mi}}}]`)
	optOut := withMetadata(template, `labels: {jnlp-launcher/inject: "false"}`)
	for _, name := range []string{"init-container", "image-volume", "init-container/busy", "image-volume/busy"} {
		delivery, isBusy := strings.CutSuffix(name, "/busy")
		b.Run(name, func(b *testing.B) {
			if delivery == "image-volume" {
				needImageVolumes(b)
			}
			install(b, "--set=injection.delivery="+delivery)
			if isBusy {
				keepEachCoreBusy(b)
			}
			var stock, withLauncher []time.Duration
			for b.Loop() {
				stock = append(stock, timeToConnect(b, fmt.Sprint("stock-", len(stock)), optOut))
				withLauncher = append(withLauncher, timeToConnect(b, fmt.Sprint("timed-", len(stock)), template))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(rig.Median(stock).Milliseconds()), "stock-ms")
			b.ReportMetric(float64(rig.Median(withLauncher).Milliseconds()), "injected-ms")
			b.ReportMetric(float64(rig.Median(withLauncher))/float64(rig.Median(stock)), "ratio")
		})
	}
}

// keepEachCoreBusy starts a pod that stands in for other builds, each with the agent's share of the CPU.
func keepEachCoreBusy(b *testing.B) {
	b.Helper()
	script := strings.Repeat("while :; do :; done & ", runtime.NumCPU()) + "wait"
	p := start(b, "busy", withMetadata(spec(`terminationGracePeriodSeconds: 0, containers: [
		{name: jnlp, image: STOCK_AGENT, command: [sh, -c, "`+script+`"], resources: {requests: {cpu: 1024m}}}]`),
		`labels: {jnlp-launcher/inject: "false"}`))
	check(b, p.watcher.Await(`"phase":"Running"`))
}

// timeToConnect goes by the time that the runtime has put on Java's line, so no polling disturbs the start.
func timeToConnect(b *testing.B, name, template string) time.Duration {
	b.Helper()
	p := start(b, name, template)
	began := time.Now()
	check(b, p.watcher.Await(`"phase":"Running"`))
	log, err := rig.Start(kubectlCommand("logs", "-f", "--timestamps", name, "jnlp"))
	check(b, err)
	defer log.Stop()
	check(b, log.Await("INFO: Connected"))
	at, err := time.Parse(time.RFC3339, regexp.MustCompile(`(\S+) INFO: Connected`).FindStringSubmatch(log.Log())[1])
	check(b, err)
	p.delete()
	return at.Sub(began)
}
