package state

// Status describes the pod's agent, state first, and reports whether it is connected.
func (s *Store) Status() (line string, connected bool) {
	line = "absent: no agent has started in this pod, or it keeps its state in another LAUNCHER_STATE_DIR"
	if s.dir == "" {
		line = "unknown: there is no state directory; set LAUNCHER_STATE_DIR or JENKINS_AGENT_WORKDIR"
	}
	alive := false
	for _, p := range s.Peers() {
		switch {
		case p.Role != Agent || alive && !p.Alive:
			continue
		case p.Working() && p.Link == Connected:
			if p.Draining {
				return string(Connected) + ", and draining", true
			}
			return string(Connected), true
		case !p.Readable:
			line = "unknown: the agent's state cannot be read"
		case p.Working():
			if line = string(p.Link); p.Standing.Failed() {
				line += "\n" + p.Standing.String()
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
