// Package timer has the deadlines of the machines.
//
// A timer is an absolute time. It does not run by itself, and no event moves it.
// The event loop asks each machine for its earliest timer, and sends a tick at that time.
package timer

import "time"

// Timer is a time at which something is due. A timer that is not set is never due.
type Timer struct {
	at  time.Time
	set bool
}

// At returns a timer that is due from a time on.
func At(at time.Time) Timer {
	return Timer{at: at, set: true}
}

// Never returns a timer that is not set.
func Never() Timer {
	return Timer{}
}

// Limit returns when a limit that runs from a time has passed. Zero is no limit.
func Limit(from time.Time, limit time.Duration) Timer {
	if limit == 0 {
		return Never()
	}
	return At(from.Add(limit))
}

// IsSet reports whether the timer will ever be due.
func (t Timer) IsSet() bool {
	return t.set
}

// Time returns when a timer that is set is due.
func (t Timer) Time() time.Time {
	return t.at
}

// Due reports whether the timer's time has come.
func (t Timer) Due(now time.Time) bool {
	return t.set && !now.Before(t.at)
}

// Add returns a timer that is due later by d.
func (t Timer) Add(d time.Duration) Timer {
	if !t.set {
		return t
	}
	return At(t.at.Add(d))
}

// NotBefore returns a timer that is due no earlier than a time.
func (t Timer) NotBefore(earliest time.Time) Timer {
	if t.set && t.at.Before(earliest) {
		return At(earliest)
	}
	return t
}

// Earliest returns the timer that is due first.
func Earliest(timers ...Timer) Timer {
	first := Never()
	for _, t := range timers {
		if t.set && (!first.set || t.at.Before(first.at)) {
			first = t
		}
	}
	return first
}

// Backoff gives the pauses between attempts.
type Backoff interface {
	NextBackOff() time.Duration
	Reset()
}
