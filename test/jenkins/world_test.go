//go:build jenkins

package jenkins

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// controllerRights are those that the official chart gives Jenkins in the agents' namespace.
const controllerRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: jenkins-schedule-agents}
rules:
  - apiGroups: [""]
    resources: [pods, pods/exec, pods/log, persistentvolumeclaims, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, pods/exec, persistentvolumeclaims]
    verbs: [create, delete, deletecollection, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: jenkins-schedule-agents}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jenkins-schedule-agents}
subjects: [{kind: ServiceAccount, name: jenkins, namespace: %s}]
`

// dryPod is an agent's pod that any level of Pod Security admits.
const dryPod = `
apiVersion: v1
kind: Pod
metadata: {name: dry}
spec:
  containers:
    - name: jnlp
      image: %s
      env: [{name: JENKINS_SECRET, value: none}]
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
`

var worlds atomic.Int32

// world is what one run of a case has: a namespace, a cloud, its jobs, and a release of the chart.
type world struct {
	testing.TB
	way way
	// name is that of the namespace, the cloud and the release.
	name       string
	dir        string
	namespaces []string
	controller *controller
	hasCloud   bool
	// values are further arguments for helm install.
	values      []string
	isInstalled bool
	url, tunnel *relay
	registry    *registry
	pods        *pods
	jobs        []string
	// read is how far await has come in the console of the last job.
	read int
}

func runCases(t *testing.T, w way, cases []buildCase) {
	t.Helper()
	var files []string
	for _, c := range cases {
		files = append(files, c.path)
	}
	excerpts := readExcerpts(t)
	testscript.Run(t, testscript.Params{
		Files: files, Cmds: commands(), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error { return setUp(env, w, excerpts) },
		Condition: func(name string) (bool, error) {
			conditions := map[string]bool{"node": cluster.OnNode(), "postgres": hasPostgres()}
			for _, each := range ways {
				conditions[string(each)] = each == w
			}
			holds, ok := conditions[name]
			if !ok {
				return false, errors.New("no such condition")
			}
			return holds, nil
		},
	})
}

// newWorld returns a world that is yet to be opened.
func newWorld(tb testing.TB, way way, dir string) *world {
	tb.Helper()
	return &world{
		TB: tb, way: way, name: fmt.Sprint(home, "-", worlds.Add(1)), dir: dir, controller: shared,
		url:    &relay{port: freePort(), target: shared.httpPort},
		tunnel: &relay{port: freePort(), target: shared.agentPort},
	}
}

// open makes the namespace, and lets its pods reach the controller.
func (w *world) open() error {
	return errors.Join(w.addNamespace(w.name), w.resolveTo(address), w.url.work(), w.tunnel.work())
}

func setUp(env *testscript.Env, way way, excerpts []excerpt) (err error) {
	w := newWorld(env.T().(testing.TB), way, env.WorkDir)
	env.Values[worldKey{}] = w
	agent := cluster.StockImage
	if way == image {
		agent = companyImage
	}
	env.Vars = append(env.Vars,
		"NAMESPACE="+w.name, "HOST="+w.host("jenkins"), "TLS_PORT="+shared.httpsPort, "CLOSED_PORT="+freePort(),
		"AGENT_IMAGE="+agent, "TOOLS_IMAGE="+toolsImage,
		"DIND_IMAGE="+cluster.StockDind, "POSTGRES_IMAGE="+postgresImage,
		"REPO="+rig.Root(""))
	if w.pods, err = watchPods(w.name); err != nil {
		return err
	}
	env.Defer(func() {
		w.check(excerpts)
		w.save()
		w.tearDown()
	})
	return w.open()
}

// host returns the name of one of the controller's two Services, as the official chart would give it to agents.
func (w *world) host(service string) string {
	return service + "." + w.name + ".svc.cluster.local"
}

// resolveTo sets what DNS answers for both Services.
func (w *world) resolveTo(answer string) error {
	return errors.Join(dns.Set(w.host("jenkins"), answer), dns.Set(w.host("jenkins-agent"), answer))
}

func kubectl(namespace, input string, args ...string) (string, error) {
	cmd := exec.Command("kubectl", append([]string{"-n", namespace}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return rig.Output(cmd)
}

func (w *world) addNamespace(name string) error {
	if err := rig.Run("kubectl", "create", "namespace", name); err != nil {
		return err
	}
	w.namespaces = append(w.namespaces, name)
	_, err := kubectl(name, fmt.Sprintf(controllerRights, home), "create", "-f", "-")
	return err
}

// addCloud gives the controller this world's cloud, once.
func (w *world) addCloud() error {
	if w.hasCloud {
		return nil
	}
	w.hasCloud = true
	_, err := w.controller.groovyFile("cloud.groovy", "name="+w.name,
		"url=http://"+w.host("jenkins")+":"+w.url.port, "tunnel="+w.host("jenkins-agent")+":"+w.tunnel.port)
	return err
}

// installChart installs the chart as the README does, once, and waits until the API server injects.
func (w *world) installChart() error {
	if w.isInstalled || !w.way.injects() {
		return nil
	}
	w.isInstalled = true
	repository, tag, _ := strings.Cut(cluster.InjectorImage, ":")
	args := append([]string{
		"install", "jnlp-launcher", rig.Root("deploy/chart"), "-n", w.name, "--wait",
		"--set=serviceAccounts={default},injection.enabled=true",
		"--set=agentNamespaces={" + strings.Join(w.namespaces, ",") + "}",
		"--set=image.repository=" + repository + ",image.tag=" + tag,
	}, w.values...)
	if w.way == deleting {
		args = append(args, "--set=permissions=delete")
	}
	if err := rig.Run("helm", args...); err != nil {
		return err
	}
	return w.awaitInjection(true)
}

// uninstallChart waits until the API server no longer injects.
func (w *world) uninstallChart() error {
	if err := rig.Run("helm", "uninstall", "jnlp-launcher", "-n", w.name); err != nil {
		return err
	}
	return w.awaitInjection(false)
}

func (w *world) awaitInjection(want bool) error {
	return until(func() error {
		admitted, err := kubectl(w.name, fmt.Sprintf(dryPod, cluster.StockImage),
			"create", "--dry-run=server", "-o=json", "-f", "-")
		if injects := strings.Contains(admitted, "jnlp-launcher/status"); err == nil && injects != want {
			return fmt.Errorf("the API server injects: %t", injects)
		}
		return err
	})
}

// consoles returns those of all builds.
func (w *world) consoles() (all string) {
	for _, job := range w.jobs {
		all += w.controller.console(job)
	}
	return all
}

// check looks at what must hold in every case.
func (w *world) check(excerpts []excerpt) {
	if w.Skipped() {
		return
	}
	if err := w.controller.checkWatches(); err != nil {
		w.Error(err)
	}
	consoles := w.consoles()
	for _, p := range w.pods.all() {
		status := p.Metadata.Labels["jnlp-launcher/status"]
		if isInjected := status == "injected"; isInjected != w.way.injects() {
			w.Errorf("%s has the status %q", p.Metadata.Name, status)
		}
		if strings.Contains(consoles, p.secret()) {
			w.Errorf("the console shows the secret of %s", p.Metadata.Name)
		}
	}
	for _, e := range excerpts {
		if e.of != filepath.Base(w.Name()) || e.way != w.way {
			continue
		}
		if line := missingLine(e.text, consoles); line != "" {
			w.Errorf("%s shows a line that the console does not have there: %s", e.page, line)
		}
	}
}

// noise matches the lines that seldom explain a failure: stack frames, the pod's YAML and the steps' marks.
var noise = regexp.MustCompile(`(?m)^(\t+at |  |\[Pipeline\] ).*\n`)

// save keeps the consoles and the logs where go test -artifacts wants them. A failed case also prints the consoles.
func (w *world) save() {
	events, _ := kubectl(w.name, "", "get", "events", "--sort-by=.metadata.creationTimestamp")
	for name, text := range map[string]string{
		"console.txt": w.consoles(), "pods.txt": w.pods.log(), "events.txt": events,
		"controller.txt": w.controller.log(),
	} {
		if err := os.WriteFile(filepath.Join(w.ArtifactDir(), name), []byte(text), 0o644); err != nil {
			w.Error(err)
		}
	}
	if w.Failed() {
		w.Log(noise.ReplaceAllString(w.consoles(), ""))
	}
}

// tearDown removes what a case has left, also one that has failed.
func (w *world) tearDown() {
	w.pods.stop()
	w.url.refuse()
	w.tunnel.refuse()
	if w.controller != shared {
		w.controller.kill()
	} else if w.hasCloud {
		if _, err := shared.groovyFile("remove.groovy", "name="+w.name); err != nil {
			w.Error(err)
		}
	}
	if w.isInstalled {
		_ = rig.Run("helm", "uninstall", "jnlp-launcher", "-n", w.name) // the install may have failed
	}
	deletion := append([]string{"delete", "--wait=false", "namespace"}, w.namespaces...)
	if err := rig.Run("kubectl", deletion...); err != nil {
		w.Error(err)
	}
	if w.registry != nil {
		w.registry.CloseClientConnections()
		w.registry.Close()
	}
}
