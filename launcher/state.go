package launcher

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

func (s *services) syncState(e effect.SyncState, agent *spec.Agent) {
	var synced event.StateSynced
	if e.Publish {
		err := s.publish(e.Record, agent)
		synced.Saved = err == nil
		synced.NotShared = s.whyNotShared(err, agent)
	}
	peers, err := s.member.Others()
	synced.ID = s.member.ID()
	synced.Known = err == nil
	synced.Peers = peers
	s.send(synced)
}

func (s *services) publish(own record.Record, agent *spec.Agent) error {
	err := s.member.Save(s.redactRecord(own))
	// The work directory is the agent's to make. Its JVM would do that too, unless an option forbids it.
	if errors.Is(err, fs.ErrNotExist) && s.role == record.Agent && !agent.NeedWorkDir && !agent.Incomplete {
		_ = os.MkdirAll(filepath.Dir(filepath.Clean(s.settings.StateDir)), 0o777) // Save tells of a failure
		err = s.member.Save(s.redactRecord(own))
	}
	return err
}

func (s *services) redactRecord(own record.Record) record.Record {
	own.AgentName = s.log.Clean(own.AgentName)
	own.Verdict = s.log.Redact(own.Verdict)
	own.LastFailure = s.log.Redact(own.LastFailure)
	return own
}

// whyNotShared says why the pod's other launchers cannot see this one, or returns "".
func (s *services) whyNotShared(err error, agent *spec.Agent) string {
	switch {
	case s.role == record.Agent && agent.Incomplete:
		return "" // its work directory may still come
	case err != nil:
		return err.Error()
	case s.role == record.Sidecar && s.container != "" && !s.stateIsOnVolume():
		return s.settings.StateDir + " is not on a volume"
	}
	return ""
}

func (s *services) watchAgent(e effect.WatchAgent) {
	last := s.store.Await(e.Agent, func() { s.send(event.AgentWatched{}) })
	s.send(event.AgentUnlocked{Agent: last})
}
