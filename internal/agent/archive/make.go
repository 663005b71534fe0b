package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// runLimit is for each run of Java, and allows for an image build under emulation.
const runLimit = 5 * time.Minute

// Make trains the agent on a stand-in controller and writes the archive. It
// returns the archive's path.
//
// The archive is a static one: that needs no base archive, which a runtime from
// jlink lacks. Unlike an AOT cache, it never runs the classes of a replaced jar.
func Make(in *signals.Init, environ config.Env) (string, error) {
	// A pod's own options, such as a proxy, have no place in the training.
	env := config.Env{}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "JENKINS_JAVA_BIN", "JENKINS_AGENT_FILE"} {
		if value, set := environ[name]; set {
			env[name] = value
		}
	}
	agent := spec.Preview(nil, env, "")
	if c := preflight.Local(agent).Failure(); c.Failed() {
		return "", fmt.Errorf("%s\nhint: %s", c.Message, c.Hint)
	}
	archive, _ := paths(agent.Java)
	dir, err := os.MkdirTemp(filepath.Dir(archive), ".warm-*")
	if err != nil {
		return "", fmt.Errorf("cannot write next to %s: %w\n"+
			"hint: run this as the owner of that directory, usually root",
			agent.Java.Jar.Value, files.WithoutPath(err))
	}
	defer os.RemoveAll(dir)
	m := maker{init: in, env: env, java: agent.Java, dir: dir}
	made, err := m.dump(strings.TrimSuffix(archive, ".jsa"))
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.Chmod(made, 0o644), os.Rename(made, archive)); err != nil {
		return "", err
	}
	return archive, writeStamp(agent.Java)
}

type maker struct {
	init *signals.Init
	env  config.Env
	java spec.Java
	dir  string
}

func (m maker) dump(jar string) (string, error) {
	trainer, err := newTrainer()
	if err != nil {
		return "", fmt.Errorf("cannot start the stand-in controller: %w", err)
	}
	defer trainer.listener.Close()
	classes, err := m.train(trainer, "false")
	if err != nil {
		return "", err
	}
	more, _ := m.train(trainer, "true") // an old agent has no WebSocket mode

	list := filepath.Join(m.dir, "classes")
	archive := filepath.Join(m.dir, "archive")
	if err := os.WriteFile(list, []byte(mergeLists(classes+more)), 0o600); err != nil {
		return "", err
	}
	use := "-XX:SharedArchiveFile=" + archive
	dump := []string{"-Xshare:dump", "-XX:SharedClassListFile=" + list, use, "-cp", jar}
	if err := m.run("write the archive", nil, dump...); err != nil {
		return "", err
	}
	return archive, m.run("start with the archive", nil, "-Xshare:on", use, "-cp", jar, "-version")
}

// train returns the classes that the agent loads on its way to a connection.
func (m maker) train(t *trainer, webSocket string) (string, error) {
	env := maps.Clone(m.env)
	maps.Copy(env, config.Env{
		"JENKINS_URL": "http://" + t.listener.Addr().String() + "/", "JENKINS_WEB_SOCKET": webSocket,
		"JENKINS_SECRET": "training", "JENKINS_AGENT_NAME": "training", "JENKINS_AGENT_WORKDIR": m.dir,
	})
	command, err := spec.Configure(nil, env, "", nil).Command()
	if err != nil {
		return "", err
	}
	defer command.Close()
	list := filepath.Join(m.dir, "classes-"+webSocket)
	decisive := func(event agentlog.EventKind) bool {
		return event == agentlog.Connected || event == agentlog.AttemptFailed
	}
	args := append([]string{"-XX:DumpLoadedClassList=" + list}, command.Args...)
	if err := m.run("connect to the stand-in controller", decisive, args...); err != nil {
		return "", err
	}
	classes, err := os.ReadFile(list)
	return string(classes[:bytes.LastIndexByte(classes, '\n')+1]), err
}

// run runs Java to its end, or until an event that is decisive, which must be Connected.
func (m maker) run(what string, decisive func(agentlog.EventKind) bool, args ...string) error {
	path, err := m.java.Path()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(m.init.Context(), runLimit)
	defer cancel()
	out := &output{}
	connected := false
	out.reader = agentlog.NewParser("training", func(event agentlog.Event) {
		if decisive != nil && decisive(event.Kind) {
			connected = connected || event.Kind == agentlog.Connected
			cancel()
		}
	}).Stream()
	command := signals.Command{Path: path, Args: slices.Concat(m.java.Program, args), Env: m.env.Pairs()}
	code, err := m.init.Run(ctx, command, out)
	out.mu.Lock()
	defer out.mu.Unlock()
	if connected || decisive == nil && err == nil && code == 0 {
		return nil
	}
	return fmt.Errorf("cannot get Java to %s; its output ends with:\n%s", what, bytes.TrimSpace(out.tail))
}

// output keeps the end of what Java prints, and reads it.
type output struct {
	mu     sync.Mutex
	tail   []byte
	reader *agentlog.Stream
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail, data...)
	o.tail = o.tail[max(len(o.tail)-4096, 0):]
	return o.reader.Write(data)
}

func (o *output) Close() error {
	return nil
}

// mergeLists joins class lists. Each run numbers its classes anew, and only
// those of custom class loaders, which are left out, need a number.
func mergeLists(lists string) string {
	var merged strings.Builder
	seen := map[string]bool{}
	for line := range strings.Lines(lists) {
		entry, _, _ := strings.Cut(strings.TrimSpace(line), " id: ")
		if !seen[entry] && !strings.Contains(line, " source: ") {
			seen[entry] = true
			merged.WriteString(entry + "\n")
		}
	}
	return merged.String()
}
