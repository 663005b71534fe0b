//go:build jenkins

package jenkins

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// worldKey finds a script's world.
type worldKey struct{}

// command is one of a script's. CONTRIBUTING.md describes them.
type command struct {
	run func(w *world, ts *testscript.TestScript, args []string) error
	// least is the number of arguments that it needs.
	least int
}

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	all := map[string]func(*testscript.TestScript, bool, []string){}
	for name, c := range map[string]command{
		"ways":         {readBefore, 1},
		"crowd":        {takeTurn, 0},
		"chart":        {(*world).setValues, 1},
		"cloud":        {(*world).setCloud, 1},
		"groovy":       {(*world).runGroovy, 1},
		"namespace":    {(*world).otherNamespace, 0},
		"controller":   {(*world).steerController, 1},
		"url":          {(*world).steerURL, 1},
		"tunnel":       {(*world).steerTunnel, 1},
		"dns":          {(*world).steerDNS, 1},
		"registry":     {(*world).steerRegistry, 1},
		"kubectl":      {(*world).runKubectl, 1},
		"evict":        {(*world).evict, 0},
		"sleep":        {sleep, 1},
		"build":        {(*world).build, 0},
		"abort":        {(*world).abort, 0},
		"await":        {(*world).await, 1},
		"logged":       {(*world).logged, 1},
		"created":      {(*world).created, 1},
		"online":       {(*world).online, 0},
		"gone":         {(*world).gone, 0},
		"result":       {(*world).result, 1},
		"pods":         {(*world).countPods, 1},
		"took":         {(*world).took, 2},
		"cgroups":      {cgroups, 1},
		"nothing-left": {(*world).nothingLeft, 0},
	} {
		all[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < c.least {
				ts.Fatalf("%s cannot be negated, and needs %d arguments", name, c.least)
			}
			w := ts.Value(worldKey{}).(*world)
			ts.Check(c.run(w, ts, args))
			if all := w.pods.all(); len(all) > 0 {
				ts.Setenv("POD", all[len(all)-1].Metadata.Name)
			}
		}
	}
	return all
}

// readBefore is for a command that is read before the case is run.
func readBefore(*world, *testscript.TestScript, []string) error {
	return nil
}

// crowdRunning is held by the running case that has many pods. Together, those cases have too many JVMs for two cores.
var crowdRunning sync.Mutex

// takeTurn waits until no other case with many pods is running, and keeps those waiting until this case ends.
func takeTurn(_ *world, ts *testscript.TestScript, _ []string) error {
	crowdRunning.Lock()
	ts.Defer(crowdRunning.Unlock)
	return nil
}

// show makes text the script's stdout.
func show(ts *testscript.TestScript, text string) {
	_, _ = io.WriteString(ts.Stdout(), text) // it is a buffer
}

// expand returns a file of the script, with each {{NAME}} replaced by that variable.
func expand(ts *testscript.TestScript, file string) string {
	return regexp.MustCompile(`{{\w+}}`).ReplaceAllStringFunc(ts.ReadFile(file), func(name string) string {
		value := ts.Getenv(strings.Trim(name, "{}"))
		if value == "" {
			ts.Fatalf("%s has %s, which is not set", file, name)
		}
		return value
	})
}

// build: [FILE]. A file named *.sh is the step of a freestyle job.
func (w *world) build(ts *testscript.TestScript, args []string) error {
	file, kind := "Jenkinsfile", "pipeline"
	if len(args) > 0 {
		file = args[0]
	}
	if strings.HasSuffix(file, ".sh") {
		kind = "freestyle"
	}
	if err := errors.Join(w.addCloud(), w.installChart()); err != nil {
		return err
	}
	return w.startJob(kind, expand(ts, file))
}

// startJob makes a new job of a kind, and starts its first build.
func (w *world) startJob(kind, script string) error {
	// A controller has the clouds of many cases.
	cloud := "podTemplate(cloud: '" + w.name + "'"
	script = strings.NewReplacer("podTemplate(", cloud+", ", "podTemplate {", cloud+") {").Replace(script)
	w.jobs = append(w.jobs, fmt.Sprint(w.name, "-", len(w.jobs)+1))
	w.read = 0
	_, err := w.controller.groovyFile("build.groovy",
		"name="+w.name, "jobName="+w.job(), "kind="+kind, "script="+script)
	return err
}

// job returns the name of the last one.
func (w *world) job() string {
	return w.jobs[len(w.jobs)-1]
}

func (w *world) abort(*testscript.TestScript, []string) error {
	_, err := w.controller.groovy("Jenkins.get().getItem(job).lastBuild.doStop()", "job="+w.job())
	return err
}

var finished = regexp.MustCompile(`(?m)^Finished: (\w+)\n`)

// await: PATTERN, in the console after the last match
func (w *world) await(_ *testscript.TestScript, args []string) error {
	pattern, err := regexp.Compile("(?m)" + args[0])
	if err != nil {
		return err
	}
	return w.whileBuilding(func() error {
		found := pattern.FindStringIndex(w.controller.console(w.job())[w.read:])
		if found == nil {
			return errors.New("the console has no such line")
		}
		w.read += found[1]
		return nil
	})
}

// whileBuilding waits for a condition, but not beyond the build's end.
func (w *world) whileBuilding(condition func() error) error {
	return until(func() error {
		end := finished.FindString(w.controller.console(w.job()))
		err := condition()
		if err != nil && end != "" {
			return final{fmt.Errorf("%w; %s", err, end)}
		}
		return err
	})
}

// logged: PATTERN, in the log of any container
func (w *world) logged(_ *testscript.TestScript, args []string) error {
	pattern, err := regexp.Compile("(?m)" + args[0])
	if err != nil {
		return err
	}
	return until(func() error {
		if log := w.pods.log(); !pattern.MatchString(log) {
			return errors.New("no container has logged that:\n" + log)
		}
		return nil
	})
}

// result: SUCCESS, FAILURE or ABORTED
func (w *world) result(ts *testscript.TestScript, args []string) error {
	return until(func() error {
		console := w.controller.console(w.job())
		end := finished.FindStringSubmatch(console)
		if end == nil {
			return errors.New("the build has not ended")
		}
		if end[1] != args[0] {
			return final{errors.New("the result is " + end[1])}
		}
		show(ts, console)
		return nil
	})
}

// created: COUNT, of pods to wait for
func (w *world) created(_ *testscript.TestScript, args []string) error {
	want, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return w.whileBuilding(func() error {
		if count := len(w.pods.all()); count < want {
			return fmt.Errorf("there have been %d pods", count)
		}
		return nil
	})
}

// online waits until Jenkins has a connection to one of the case's agents.
func (w *world) online(*testscript.TestScript, []string) error {
	const script = "print Jenkins.get().computers.any { it.name.startsWith(job) && it.online }"
	return w.whileBuilding(func() error {
		answer, err := w.controller.groovy(script, "job="+w.job())
		if answer != "true" {
			return errors.Join(err, errors.New("no agent is online"))
		}
		return nil
	})
}

// countPods: COUNT, or LEAST MOST
func (w *world) countPods(ts *testscript.TestScript, args []string) error {
	least, leastErr := strconv.Atoi(args[0])
	most, mostErr := strconv.Atoi(args[len(args)-1])
	if err := errors.Join(leastErr, mostErr); err != nil {
		return err
	}
	count := len(w.pods.all())
	if count < least || count > most {
		return fmt.Errorf("there have been %d pods", count)
	}
	ts.Logf("measured: %d pods", count)
	return nil
}

// took: LEAST MOST, since the first pod's creation
func (w *world) took(ts *testscript.TestScript, args []string) error {
	least, leastErr := time.ParseDuration(args[0])
	most, mostErr := time.ParseDuration(args[1])
	if err := errors.Join(leastErr, mostErr); err != nil {
		return err
	}
	all := w.pods.all()
	if len(all) == 0 {
		return errors.New("there has been no pod")
	}
	took := time.Since(all[0].Metadata.CreationTimestamp).Truncate(time.Second)
	if took < least || took > most {
		return fmt.Errorf("it took %v", took)
	}
	ts.Logf("measured: it took %v", took)
	return nil
}

// gone waits until no pod exists.
func (w *world) gone(*testscript.TestScript, []string) error {
	return until(func() error {
		left, err := kubectl(w.name, "", "get", "pods", "--all-namespaces", "--selector=cloud="+w.name, "-o=name")
		if left != "" {
			time.Sleep(time.Second) // kubectl is dear
			return errors.New("these are left:\n" + left)
		}
		return err
	})
}

// nothingLeft waits until no pod, container, node or queue item exists.
func (w *world) nothingLeft(ts *testscript.TestScript, _ []string) error {
	if err := w.gone(ts, nil); err != nil {
		return err
	}
	return until(func() error {
		for _, p := range w.pods.all() {
			// After a forced deletion, containers outlive their pod's object.
			if left, _ := filepath.Glob("/sys/fs/cgroup/*/kubepods/*/pod" + p.Metadata.UID); len(left) > 0 {
				return fmt.Errorf("these cgroups are left: %v", left)
			}
		}
		left, err := w.controller.groovyFile("leftovers.groovy", "name="+w.name)
		if left != "" {
			time.Sleep(time.Second) // so is compiling a script
			return errors.New("these are left:\n" + left)
		}
		return err
	})
}
