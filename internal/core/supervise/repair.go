package supervise

import (
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
)

// repairState is the state of the launcher's own attempt to cure a failure.
type repairState string

const (
	notRepairing repairState = ""
	repairing    repairState = "repairing"
	// repaired means that the next JVM will differ from the last one.
	repaired repairState = "repaired"
)

// repair replaces a jar that is missing or too old, or a Java that is too old.
//
// A repair is always the answer to one failure, and a repair that fails leaves nothing behind.
// A JVM that runs is not stopped until the repair has succeeded.
// So Java keeps trying the jar that it has, which will do again if the controller is rolled back.
type repair struct {
	state repairState
	// failure is the one that the repair is for.
	failure cause.Cause
}

func (m *Machine) canRepair(c cause.Cause) bool {
	return c.Remedy.NewerJava != "" || c.Remedy.FetchJar && m.Limits.FetchJar
}

// beginRepair asks for a repair, unless one is under way.
func (m *Machine) beginRepair(c cause.Cause) {
	m.repair.failure = c
	if m.repair.state != repairing {
		m.repair.state = repairing
		m.Out.Add(effect.Repair{Cause: c})
	}
}

// onRepaired takes the result of a repair. problem is set if that has failed.
func (m *Machine) onRepaired(problem cause.Cause) {
	m.repair.state = repaired
	if problem.Failed() {
		m.repair.state = notRepairing
		problem = m.repair.explain(problem)
	}
	switch {
	case m.state == Repairing && problem.Failed():
		m.onPreflightFailed(problem)
	case m.state == Repairing:
		m.check()
	case m.state == Running && m.jvm.attempt.state == awaitingRepair:
		m.onRepairedWhileRunning(problem)
	}
}

// explain returns the cause to give for a repair that has failed.
func (r *repair) explain(problem cause.Cause) cause.Cause {
	if r.failure.Remedy.JarMissing {
		problem.Remedy.JarMissing = true
		return problem
	}
	if problem.Permanent() {
		// The repair can never work, but the agent may, if the controller changes.
		problem.Reason = r.failure.Reason
	}
	return problem
}

func (m *Machine) onRepairedWhileRunning(problem cause.Cause) {
	failed := m.jvm.attempt.diagnosing
	if !problem.Failed() {
		m.replaceJVM(failed)
		return
	}
	m.jvm.attempt.state = attemptOpen
	m.judge(failed, problem)
	m.resume()
}

// replaceJVM ends a JVM that has failed, now that the next one can do better.
func (m *Machine) replaceJVM(f failure) {
	m.count(f.at, f.cause)
	// A repair that does not help must not be repeated for ever.
	// That cannot happen with Java, since each one is newer than the last.
	if m.clocks.repairs > 0 && m.clocks.expired() && f.cause.Remedy.NewerJava == "" {
		m.giveUp(f.cause)
		return
	}
	m.clocks.repairs++
	if m.jvm.exited() {
		m.pause()
		return
	}
	m.stop()
}
