package report

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	// maxEvents is the most Kubernetes Events that a pod's incidents get.
	maxEvents = 5
	// maxLaunchers is how many other launchers are remembered.
	maxLaunchers = 64
)

// Config says which launcher a Collector belongs to.
type Config struct {
	Role      record.Role
	Pod       string
	Container string
	HasToken  bool
	// PodOwnsState is set if no record can be an earlier pod's.
	PodOwnsState bool

	Out    *effect.Queue
	Poster *failures.Poster
}

// Collector keeps a launcher's own incidents, and what it has seen of the other launchers.
// It logs the incidents and posts their Events.
type Collector struct {
	Config
	own []record.Incident
	// others has each launcher's last readable record. It outlasts the files, which a build may remove.
	others []record.Peer
	// logged has the latest message in the log, for each kind and container.
	logged map[string]string
	// posted has the IDs of the Events.
	posted []string
}

// NewCollector returns a collector that knows of no incident.
func NewCollector(config Config) *Collector {
	return &Collector{Config: config, logged: map[string]string{}}
}

// Own returns the incidents for this launcher's record.
func (c *Collector) Own() []record.Incident {
	return c.own
}

// Raise logs an incident of this launcher's container, and keeps it. The numbers go into the log record.
func (c *Collector) Raise(now time.Time, kind record.IncidentKind, message string, numbers ...effect.Number) {
	c.raise(record.Incident{Kind: kind, Container: c.Container, Message: message, Since: now}, numbers...)
}

func (c *Collector) raise(incident record.Incident, numbers ...effect.Number) {
	incident.Message = text.Line(incident.Message, MessageLimit)
	log := Log(incident, c.Pod)
	log.Numbers = numbers
	c.Out.Add(log)
	c.logged[key(incident)] = incident.Message

	// A record that has been handed out is never changed.
	c.own = slices.Clone(c.own)
	i := slices.IndexFunc(c.own, func(old record.Incident) bool { return key(old) == key(incident) })
	if i >= 0 {
		c.own[i].Message = incident.Message
	} else if len(c.own) < MaxIncidents {
		c.own = append(c.own, incident)
	}
}

// OnPeers takes a new view of the other launchers.
func (c *Collector) OnPeers(now time.Time, view []record.Peer) {
	for i, old := range c.others {
		if !slices.ContainsFunc(view, func(p record.Peer) bool { return record.SameLauncher(old.ID, p.ID) }) {
			c.others[i].Alive = false // its file is gone, which says nothing about how it has ended
		}
	}
	for _, p := range view {
		if p.Readable {
			c.remember(now, p)
		}
	}
	if c.Role == record.Agent {
		c.logOthers()
	}
}

func (c *Collector) remember(now time.Time, p record.Peer) {
	i := slices.IndexFunc(c.others, func(old record.Peer) bool { return record.SameLauncher(old.ID, p.ID) })
	if i < 0 {
		if (p.Alive || c.PodOwnsState) && len(c.others) < maxLaunchers {
			c.others = append(c.others, p)
		}
		return
	}
	// A free lock proves a death only if that lock has been seen held.
	killed := c.others[i].Alive && !p.Alive && p.Phase == record.Running
	c.others[i] = p
	// A wrapper that exits on SIGTERM takes its launcher along. That is an incident only if memory was short.
	if p.Wrapped && len(p.Usage.Largest) == 0 {
		return
	}
	if killed && (c.Role == record.Agent || p.Role == record.Agent) {
		container := text.Line(p.Container, nameLimit)
		message := describeKill(container, p)
		c.raise(record.Incident{Kind: record.ContainerKilled, Container: container, Message: message, Since: now})
	}
}

func describeKill(container string, p record.Peer) string {
	message := Subject(container) + " was killed, with all its processes"
	if p.Usage.Memory > 0 {
		message += "; it last used " + Size(p.Usage.Memory)
	}
	if p.Usage.Memory > 0 && p.MemoryLimit > 0 {
		message += " of its " + Size(p.MemoryLimit)
	}
	return message + Largest("was", p.Usage.Largest)
}

// logOthers repeats the other containers' incidents in the agent's log.
func (c *Collector) logOthers() {
	for _, incident := range incidentsOf(c.Records(record.Record{Incidents: c.own})) {
		last, known := c.logged[key(incident)]
		if last != incident.Message && (known || len(c.logged) < maxLaunchers) {
			c.logged[key(incident)] = incident.Message
			c.Out.Add(Log(incident, c.Pod))
		}
	}
}

// Records returns the records of all launchers, given this one's own.
func (c *Collector) Records(own record.Record) []record.Record {
	var records []record.Record
	for _, p := range c.others {
		records = append(records, p.Record)
	}
	return append(records, own)
}

// PostEvents posts the Events that are due, if that is up to this launcher. id is this launcher's.
func (c *Collector) PostEvents(now time.Time, id string) {
	if !c.postsForThePod(id) {
		return
	}
	incidents := incidentsOf(c.Records(record.Record{Incidents: c.own}))
	incidents = slices.DeleteFunc(incidents, func(i record.Incident) bool { return !getsEvent(i.Kind) })
	// A launcher that takes over posts the same first ones under the same names, so the API server has no more.
	for _, incident := range incidents[:min(len(incidents), maxEvents)] {
		name := eventID(incident)
		if len(c.posted) < maxEvents && !slices.Contains(c.posted, name) {
			c.posted = append(c.posted, name)
			event := cause.Cause{Reason: cause.Reason(incident.Kind), Message: incident.Message, Hint: Hint(incident.Kind)}
			c.Poster.Post(now, policy.Failure{ID: name, Cause: event})
		}
	}
}

// Posting reports whether an Event is on its way.
func (c *Collector) Posting() bool {
	return slices.ContainsFunc(c.posted, c.Poster.Pending)
}

// postsForThePod chooses one of the launchers with a token: the agent, or else the sidecar with the lowest ID.
func (c *Collector) postsForThePod(id string) bool {
	goesFirst := func(p record.Peer) bool {
		return p.Alive && p.HasToken && (p.Role == record.Agent || p.ID < id)
	}
	return c.HasToken && (c.Role == record.Agent || !slices.ContainsFunc(c.others, goesFirst))
}

func getsEvent(kind record.IncidentKind) bool {
	return kind == record.OOMKill || kind == record.ContainerKilled || kind == record.PidsLimit || kind == record.DiskFull
}

func eventID(incident record.Incident) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key(incident))) // a hash takes every write
	return fmt.Sprintf("%016x", hash.Sum64())
}
