package state

import "github.com/jnlp-launcher/jnlp-launcher/internal/core/record"

// Status describes the pod's agent, state first, and reports whether it is connected.
func (s *Store) Status() (line string, connected bool) {
	line = "absent: no agent has started in this pod, or it keeps its state in another LAUNCHER_STATE_DIR"
	if s.dir == "" {
		line = "unknown: there is no state directory; set LAUNCHER_STATE_DIR or JENKINS_AGENT_WORKDIR"
	}
	alive := false
	for _, p := range s.Peers() {
		switch {
		case p.Role != record.Agent || alive && !p.Alive:
			continue
		case p.Working() && p.Link == record.Connected:
			if p.Draining {
				return string(record.Connected) + ", and draining", true
			}
			return string(record.Connected), true
		case !p.Readable:
			line = "unknown: the agent's state cannot be read"
		case p.Working():
			line = string(p.Link)
			if p.LastFailure.Failed() {
				line += "\n" + p.LastFailure.String()
			}
		case p.Alive:
			line = "stopping: " + p.Verdict.String()
		case p.Verdict.Reason == "":
			line = "stopped: its launcher was killed"
		default:
			line = "stopped: " + p.Verdict.String()
		}
		alive = alive || p.Alive
	}
	return line, false
}
