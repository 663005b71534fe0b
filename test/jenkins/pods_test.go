//go:build jenkins

package jenkins

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// pod is what the cases need of a pod's object.
type pod struct {
	// seenAt is when the watch told of its creation. The object's own time has only whole seconds.
	seenAt   time.Time
	Metadata struct {
		Name, Namespace, UID string
		Labels               map[string]string
		CreationTimestamp    time.Time
	}
	Spec struct {
		Containers []struct {
			Env []struct{ Name, Value string }
		}
	}
	Status struct {
		ContainerStatuses []struct {
			Name  string
			State struct{ Waiting *struct{} }
		}
	}
}

// secret returns the agent's secret.
func (p pod) secret() string {
	for _, container := range p.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == "JENKINS_SECRET" {
				return variable.Value
			}
		}
	}
	return ""
}

// pods watches the pods that Jenkins makes for one cloud, and keeps their logs.
type pods struct {
	watch *exec.Cmd
	ended chan struct{}

	mu sync.Mutex
	// seen has each pod as it was created, the oldest first.
	seen []pod
	logs []containerLog
}

type containerLog struct {
	uid, pod, container string
	*rig.Process
}

func watchPods(cloud string) (*pods, error) {
	p := &pods{ended: make(chan struct{})}
	p.watch = exec.Command("kubectl", "get", "--raw",
		"/api/v1/pods?watch=1&timeoutSeconds=86400&labelSelector=cloud="+cloud)
	events, err := p.watch.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.watch.Start(); err != nil {
		return nil, err
	}
	go p.read(events)
	return p, nil
}

func (p *pods) read(stream io.Reader) {
	defer close(p.ended)
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object pod
		}
		if events.Decode(&event) != nil {
			return
		}
		p.mu.Lock()
		if event.Type == "ADDED" {
			event.Object.seenAt = time.Now()
			p.seen = append(p.seen, event.Object)
		}
		p.followLogs(event.Object)
		p.mu.Unlock()
	}
}

// followLogs streams the log of each container that has started, so that the log outlives the pod.
func (p *pods) followLogs(of pod) {
	for _, status := range of.Status.ContainerStatuses {
		isFollowed := slices.ContainsFunc(p.logs, func(log containerLog) bool {
			return log.uid == of.Metadata.UID && log.container == status.Name
		})
		if isFollowed || status.State.Waiting != nil {
			continue
		}
		cmd := exec.Command("kubectl", "logs", "--follow", "-n", of.Metadata.Namespace, of.Metadata.Name, status.Name)
		if process, err := rig.Start(cmd); err == nil { // a case that needs this log fails without it
			p.logs = append(p.logs, containerLog{of.Metadata.UID, of.Metadata.Name, status.Name, process})
		}
	}
}

func (p *pods) stop() {
	_ = p.watch.Process.Kill()
	<-p.ended
	_ = p.watch.Wait() // it was killed
	for _, log := range p.logs {
		log.Stop()
	}
}

// all returns the pods so far, the oldest first.
func (p *pods) all() []pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

// log returns the logs of all containers so far. Each line starts with "POD/CONTAINER: ".
func (p *pods) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all strings.Builder
	for _, log := range p.logs {
		for line := range strings.Lines(log.Log()) {
			fmt.Fprintf(&all, "%s/%s: %s\n", log.pod, log.container, strings.TrimSpace(line))
		}
	}
	return all.String()
}
