package drain

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// pollInterval is the time between two requests. A forced deletion sends no second signal, so only they show it.
	pollInterval = time.Second
	// headStart is how long a launcher leaves the first request to one that comes before it.
	headStart = 250 * time.Millisecond
	// takeOverAfter is how long another launcher may stay silent. A request takes 5 s at most.
	takeOverAfter = 7 * time.Second
)

// pollerState says whether a request is under way.
type pollerState string

const (
	// off means that this launcher needs no answer.
	off     pollerState = "off"
	pausing pollerState = "pausing"
	polling pollerState = "polling"
	// confirming repeats a request whose answer would end the drain.
	confirming pollerState = "confirming"
)

// Poller asks the API server why SIGTERM has come.
//
// One launcher asks for the whole pod, and the others read the answer in its record.
// The agent comes first, and then the sidecars in the order of their IDs.
type Poller struct {
	out   *effect.Queue
	state pollerState
	next  timer.Timer

	polledAt time.Time
	// unconfirmed is the answer that the request under way must repeat.
	unconfirmed record.PodStatus
	status      record.DeletionStatus
	loggedError bool
}

// NewPoller returns a poller that is off.
func NewPoller(out *effect.Queue) *Poller {
	return &Poller{out: out, state: off}
}

// Status returns the latest answer that this launcher has had.
func (p *Poller) Status() record.DeletionStatus {
	return p.status
}

// PolledAt returns when this launcher last asked.
func (p *Poller) PolledAt() time.Time {
	return p.polledAt
}

// Deadline returns when Poll is next needed.
func (p *Poller) Deadline() timer.Timer {
	if p.state != pausing {
		return timer.Never()
	}
	return p.next
}

// Stop ends the requests. The answer to one that is under way still counts.
func (p *Poller) Stop() {
	if p.state == pausing {
		p.state = off
	}
}

// Poll makes a request if one is due, and if no other launcher asks. self is this launcher.
func (p *Poller) Poll(now time.Time, self record.Peer, peers []record.Peer) {
	var before, busy bool
	for _, peer := range peers {
		if peer.Working() && peer.HasToken && comesBefore(peer, self) {
			before = true
			busy = busy || now.Sub(peer.PolledAt).Abs() < takeOverAfter
		}
	}
	if p.state == off {
		p.state = pausing
		p.next = timer.At(now)
		if before {
			p.next = p.next.Add(headStart)
		}
	}
	if !p.Deadline().Due(now) {
		return
	}
	p.next = timer.At(now.Add(pollInterval))
	if !busy {
		p.request(now, polling)
	}
}

func comesBefore(a, b record.Peer) bool {
	if a.Role != b.Role {
		return a.Role == record.Agent
	}
	return a.ID < b.ID
}

func (p *Poller) request(now time.Time, state pollerState) {
	p.state = state
	p.polledAt = now
	p.out.Add(effect.ReadDeletionStatus{})
}

// OnAnswer takes the result of a request. An answer that would end a drain counts only if it comes twice in a row.
func (p *Poller) OnAnswer(now time.Time, e event.DeletionStatusRead) {
	confirmed := p.state == confirming && e.Status.Status == p.unconfirmed
	first := p.state == polling
	p.state = pausing
	switch {
	case e.Err.Failed():
		p.logError(e.Err)
	case e.Status.Status == record.Exists || e.Status.Status == record.Terminating || confirmed:
		p.status = e.Status
	case first:
		p.unconfirmed = e.Status.Status
		p.request(now, confirming)
	}
}

func (p *Poller) logError(err event.RequestError) {
	if p.loggedError {
		return
	}
	p.loggedError = true
	p.out.Log(effect.Info, "cannot ask the API server why SIGTERM has come, so the drain goes on: "+err.Message)
}
