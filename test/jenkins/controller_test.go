//go:build jenkins

package jenkins

import (
	"crypto/rand"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

//go:embed groovy
var groovyFiles embed.FS

// installation is the directory of what all controllers share.
var installation string

// install gives the controllers a service account and a TLS key.
func install(dir string) error {
	installation = dir
	const script = `
		kubectl -n "$1" create serviceaccount jenkins
		token=$(kubectl -n "$1" create token jenkins --duration=24h)
		server=$(kubectl config view --minify -o 'jsonpath={.clusters[0].cluster.server}')
		kubectl config view --minify --flatten -o 'jsonpath={.clusters[0].cluster.certificate-authority-data}' |
			base64 -d >"$0/ca.crt"
		export KUBECONFIG="$0/kubeconfig"
		kubectl config set-cluster test --server="$server" --certificate-authority="$0/ca.crt"
		kubectl config set-credentials jenkins --token="$token"
		kubectl config set-context test --cluster=test --user=jenkins --namespace="$1"
		kubectl config use-context test`
	return errors.Join(
		rig.Run("sh", "-ec", script, dir, home),
		rig.Run(jdkTool("keytool"), "-genkeypair", "-keyalg", "RSA", "-dname", "CN=jenkins",
			"-storepass", "changeit", "-keystore", dir+"/tls.p12"))
}

func jdkTool(name string) string {
	if jdk := os.Getenv("AGENT_JDK"); jdk != "" {
		return filepath.Join(jdk, "bin", name)
	}
	return name
}

// controller is a real Jenkins. It runs beside the tests, where pods can reach it.
type controller struct {
	home                           string
	httpPort, httpsPort, agentPort string
	token                          string
	options                        []string
	process                        *rig.Process
	// earlierLogs are those of the runs before a restart.
	earlierLogs string
}

// newController makes a JENKINS_HOME. options go to Java.
func newController(dir string, options ...string) (*controller, error) {
	secret := make([]byte, 16)
	_, _ = rand.Read(secret) // it never fails
	c := &controller{
		home: dir, httpPort: freePort(), httpsPort: freePort(), agentPort: freePort(),
		token: fmt.Sprintf("11%x", secret), options: options,
	}
	// C1 alone saves the cases CPU time. In a benchmark, so slow a controller would hide what the agent does.
	if flag.Lookup("test.bench").Value.String() == "" {
		c.options = append(c.options, "-XX:TieredStopAtLevel=1")
	}
	script, err := groovyFiles.ReadFile("groovy/init.groovy")
	return c, errors.Join(err,
		os.MkdirAll(dir+"/init.groovy.d", 0o755),
		os.WriteFile(dir+"/init.groovy.d/init.groovy", script, 0o644),
		rig.Run("cp", "-RLT", os.Getenv("JENKINS_PLUGINS"), dir+"/plugins"))
}

func (c *controller) url() string {
	return "http://" + net.JoinHostPort(address, c.httpPort) + "/"
}

// start returns when Jenkins is up.
func (c *controller) start() error {
	const step = "-Dorg.csanchez.jenkins.plugins.kubernetes.pipeline.PodTemplateStepExecution"
	cmd := exec.Command(jdkTool("java"), slices.Concat(c.options, []string{
		"-Xmx1g", "-XX:+UseSerialGC",
		"-Djenkins.install.runSetupWizard=false",
		"-Dhudson.model.UpdateCenter.never=true",
		"-Dhudson.model.DownloadService.never=true",
		"-Dhudson.model.UsageStatistics.disabled=true",
		// A new controller would make no pod in its first 100 s.
		"-Dhudson.slaves.NodeProvisioner.initialDelay=0",
		step + ".defaultImage=" + cluster.StockImage,
		// With the default of 100m, twenty agents would not fit on two cores.
		step + ".defaultContainer.defaultCpuRequest=10m",
		"-jar", os.Getenv("JENKINS_WAR"), "--webroot=" + installation + "/war",
		"--httpListenAddress=" + address, "--httpPort=" + c.httpPort,
		"--httpsListenAddress=" + address, "--httpsPort=" + c.httpsPort,
		"--httpsKeyStore=" + installation + "/tls.p12", "--httpsKeyStorePassword=changeit",
	})...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "JENKINS_HOME=" + c.home,
		"KUBECONFIG=" + installation + "/kubeconfig",
		"ADMIN_TOKEN=" + c.token, "AGENT_PORT=" + c.agentPort, "ROOT_URL=" + c.url(), "DNS_ADDRESS=" + address,
	}
	c.earlierLogs = c.log()
	process, err := rig.Start(cmd)
	if err != nil {
		return err
	}
	c.process = process
	return until(func() error {
		if !process.Running() {
			return final{errors.New("the controller has exited:\n" + process.Log())}
		}
		if !strings.Contains(process.Log(), "Jenkins is fully up and running") {
			return errors.New("the controller is not up:\n" + process.Log())
		}
		_, err := c.groovy("")
		return err
	})
}

// stop shuts Jenkins down as the kubelet would.
func (c *controller) stop() error {
	c.process.Signal(syscall.SIGTERM)
	_, err := c.process.Exit()
	return err
}

func (c *controller) kill() {
	if c.process != nil {
		c.process.Stop()
	}
}

func (c *controller) log() string {
	if c.process == nil {
		return ""
	}
	return c.earlierLogs + c.process.Log()
}

// brokenWatch matches what the Kubernetes plugin and its client log when they cannot watch pods.
var brokenWatch = regexp.MustCompile(
	`.*(failed to set up watcher|watcher closed with exception|Error received: .*will retry|Exhausted reconnects).*`)

// checkWatches fails if Jenkins has been blind to its pods. Builds pass all the same then, but none is ever cancelled.
func (c *controller) checkWatches() error {
	if line := brokenWatch.FindString(c.log()); line != "" {
		return errors.New("Jenkins cannot watch pods, so the results prove nothing: " + line)
	}
	return nil
}

// groovy runs a script in the script console, and returns what it has printed. variables are NAME=VALUE.
func (c *controller) groovy(script string, variables ...string) (string, error) {
	const success = "the script has ended\n"
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)
	var head strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&head, "%s = '%s'\n", name, quote.Replace(value))
	}
	form := url.Values{"script": {head.String() + script + "\nprint '" + quote.Replace(success) + "'"}}
	request, err := http.NewRequest(http.MethodPost, c.url()+"scriptText", strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth("admin", c.token)
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience()}
	response, err := direct.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	output, ended := strings.CutSuffix(string(body), success)
	if !ended {
		return "", errors.Join(err, fmt.Errorf("cannot run the script: %s\n%s", response.Status, body))
	}
	return output, nil
}

// groovyFile runs one of the scripts in groovy/.
func (c *controller) groovyFile(name string, variables ...string) (string, error) {
	script, err := groovyFiles.ReadFile("groovy/" + name)
	if err != nil {
		return "", err
	}
	return c.groovy(string(script), variables...)
}

// consoleNote is the markup that Jenkins hides in a build's log.
var consoleNote = regexp.MustCompile("\x1b\\[8mha:[^\x1b]*\x1b\\[0m")

// console returns the console of a job's first build. It reads the file, which also works while Jenkins is down.
func (c *controller) console(job string) string {
	log, _ := os.ReadFile(filepath.Join(c.home, "jobs", job, "builds/1/log")) // a queued build has none
	return consoleNote.ReplaceAllString(string(log), "")
}
