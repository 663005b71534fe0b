//go:build jenkins

package jenkins

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// These commands set a case up, and do things to the cluster while its build runs.

var errNoSuchAction = errors.New("no such action")

// setValues: KEY=VALUE or --FLAG... After a build, it begins a new install.
func (w *world) setValues(_ *testscript.TestScript, args []string) error {
	if w.isInstalled {
		w.isInstalled = false
		w.values = nil
		if err := w.uninstallChart(); err != nil {
			return err
		}
	}
	for _, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			arg = "--set=" + arg
		}
		w.values = append(w.values, arg)
	}
	return nil
}

// setCloud: PROPERTY=VALUE...
func (w *world) setCloud(_ *testscript.TestScript, args []string) error {
	if err := w.addCloud(); err != nil {
		return err
	}
	const script = `
		Jenkins.get().getCloud(name)[property] = value.isInteger() ? value as int : value == 'true' ?: value
		Jenkins.get().save()`
	for _, arg := range args {
		property, value, _ := strings.Cut(arg, "=")
		if _, err := w.controller.groovy(script, "name="+w.name, "property="+property, "value="+value); err != nil {
			return err
		}
	}
	return nil
}

// runGroovy: FILE, in which cloud is the case's
func (w *world) runGroovy(ts *testscript.TestScript, args []string) error {
	if err := w.addCloud(); err != nil {
		return err
	}
	output, err := w.controller.groovy("cloud = Jenkins.get().getCloud(name)\n"+expand(ts, args[0]), "name="+w.name)
	show(ts, output)
	return err
}

// otherNamespace makes $OTHER_NAMESPACE, which is not the cloud's.
func (w *world) otherNamespace(ts *testscript.TestScript, _ []string) error {
	ts.Setenv("OTHER_NAMESPACE", w.name+"-other")
	return w.addNamespace(w.name + "-other")
}

// steerController: own [JAVA_OPTION...], stop, kill or start
func (w *world) steerController(ts *testscript.TestScript, args []string) error {
	if args[0] == "own" {
		return w.ownController(ts, args[1:])
	}
	if w.controller == shared {
		return errors.New("other cases use this controller; begin with: controller own")
	}
	switch args[0] {
	case "start":
		if err := w.controller.start(); err != nil {
			return err
		}
		return errors.Join(w.url.work(), w.tunnel.work())
	case "stop", "kill":
		// A Service refuses while it has no pod that is ready.
		defer w.url.refuse()
		defer w.tunnel.refuse()
		if args[0] == "kill" {
			w.controller.kill()
			return nil
		}
		return w.controller.stop()
	}
	return errNoSuchAction
}

func (w *world) ownController(ts *testscript.TestScript, options []string) error {
	if w.hasCloud {
		return errors.New("the case has used the shared controller already")
	}
	own, err := newController(w.dir+"/jenkins", options...)
	if err != nil {
		return err
	}
	w.controller, w.url.target, w.tunnel.target = own, own.httpPort, own.agentPort
	ts.Setenv("JENKINS_HOME", own.home)
	ts.Setenv("AGENT_PORT", own.agentPort)
	return own.start()
}

func (w *world) steerURL(_ *testscript.TestScript, args []string) error {
	return steer(w.url, args[0])
}

func (w *world) steerTunnel(_ *testscript.TestScript, args []string) error {
	return steer(w.tunnel, args[0])
}

// steer: works, refuses or stalls
func steer(r *relay, action string) error {
	switch action {
	case "works":
		return r.work()
	case "refuses":
		r.refuse()
	case "stalls":
		r.stall()
	default:
		return errNoSuchAction
	}
	return nil
}

// steerDNS: works or silent
func (w *world) steerDNS(_ *testscript.TestScript, args []string) error {
	switch args[0] {
	case "works":
		return w.resolveTo(address)
	case "silent":
		return w.resolveTo("hang")
	}
	return errNoSuchAction
}

// steerRegistry: slow, with busybox as $SLOW_IMAGE; fast; or serves DIR, with that directory as $IMAGE
func (w *world) steerRegistry(ts *testscript.TestScript, args []string) (err error) {
	switch {
	case args[0] == "slow":
		root := rig.NewRootfs(w.dir + "/" + w.name)
		root.Write("/unique", root.Dir)
		if w.registry, err = newRegistry(root.Dir); err == nil {
			ts.Setenv("SLOW_IMAGE", w.registry.image())
		}
		return errors.Join(root.Err, err)
	case args[0] == "fast" && w.registry != nil:
		close(w.registry.fast)
		return nil
	case args[0] == "serves" && len(args) == 2:
		if w.registry, err = newRegistry(ts.MkAbs(args[1])); err == nil {
			close(w.registry.fast)
			ts.Setenv("IMAGE", w.registry.image())
		}
		return err
	}
	return errNoSuchAction
}

// runKubectl: ARGUMENT...
func (w *world) runKubectl(ts *testscript.TestScript, args []string) error {
	output, err := kubectl(w.name, "", args...)
	show(ts, output)
	return err
}

// evict: [GRACE_PERIOD], which evicts $POD as kubectl drain does
func (w *world) evict(ts *testscript.TestScript, args []string) error {
	name, options := ts.Getenv("POD"), "{}"
	if len(args) > 0 {
		options = `{"gracePeriodSeconds": ` + args[0] + `}`
	}
	eviction := fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction",
		"metadata": {"name": %q}, "deleteOptions": %s}`, name, options)
	path := "/api/v1/namespaces/" + w.name + "/pods/" + name + "/eviction"
	_, err := kubectl(w.name, eviction, "create", "-f", "-", "--raw", path)
	return err
}

// sleep: DURATION. It is how long a fault lasts, and never a wait for something to happen.
func sleep(_ *world, _ *testscript.TestScript, args []string) error {
	duration, err := time.ParseDuration(args[0])
	time.Sleep(duration)
	return err
}

// cgroups: FILE, with IDs of containers. It prints their cgroups on the node.
func cgroups(_ *world, ts *testscript.TestScript, args []string) error {
	ids := strings.Fields(ts.ReadFile(args[0]))
	if len(ids) == 0 {
		return errors.New("the file has no ID")
	}
	var found []string
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		isTheirs := slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(path, id) })
		if err == nil && entry.IsDir() && isTheirs {
			found = append(found, path+"\n")
		}
		return nil // cgroups come and go
	})
	show(ts, strings.Join(found, ""))
	return nil
}
