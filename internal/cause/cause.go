// Package cause names every way the launcher ends, and its exit code.
package cause

import (
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Reason is the stable name of a cause, as logs, Events and hooks see it.
type Reason string

// The reasons. docs/reference/reasons.md has an entry for each.
const (
	Finished              Reason = "Finished"
	Terminated            Reason = "Terminated"
	InvalidConfig         Reason = "InvalidConfig"
	WorkDirUnusable       Reason = "WorkDirUnusable"
	IncompatibleAgent     Reason = "IncompatibleAgent"
	UnknownAgent          Reason = "UnknownAgent"
	BadSecret             Reason = "BadSecret"
	HostNotFound          Reason = "HostNotFound"
	Unreachable           Reason = "Unreachable"
	ControllerUnavailable Reason = "ControllerUnavailable"
	ListenerNotFound      Reason = "ListenerNotFound"
	UnexpectedResponse    Reason = "UnexpectedResponse"
	UntrustedCertificate  Reason = "UntrustedCertificate"
	WebSocketBlocked      Reason = "WebSocketBlocked"
	AlreadyConnected      Reason = "AlreadyConnected"
	AgentCrashed          Reason = "AgentCrashed"
	DependencyNotReady    Reason = "DependencyNotReady"
	StartHookFailed       Reason = "StartHookFailed"
	ContainerNotStarted   Reason = "ContainerNotStarted"
)

// Exit codes, from sysexits.h.
const (
	ExitUnavailable = 69
	ExitRefused     = 77
	ExitConfig      = 78
)

// These bound a cause in a log, an Event and the state record.
const (
	MessageLimit = 2600
	HintLimit    = 1400
)

// Cause says why something ended or failed. The zero value is no cause.
type Cause struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Hint names the setting to change.
	Hint string `json:"hint,omitempty"`
	// Status is the exit code of Terminated and AgentCrashed.
	Status int `json:"status,omitempty"`
	// Outage means that the controller itself is down, which stops the connect clock.
	Outage bool `json:"-"`
	// Transient means that no working server has said no. The way to it is broken, or slow.
	Transient bool `json:"-"`
	// WrongProtocol means that a server answers in another protocol. Java may take that for an outage.
	WrongProtocol bool `json:"-"`
	// Remedy is what the launcher itself could do about the failure.
	Remedy Remedy `json:"-"`
}

// Remedy is a change that would cure a failure. It is empty if the launcher knows of none.
type Remedy struct {
	// FetchJar is set if the jar is missing or too old.
	FetchJar bool
	// JarMissing is set if Java has no jar to try meanwhile.
	JarMissing bool
	// NewerJava is the path of a Java to take in place of one that is too old.
	NewerJava string
}

// Failed reports whether c is a failure.
func (c Cause) Failed() bool {
	return c.Reason != "" && c.Reason != Finished && c.Reason != Terminated
}

// Refused reports whether Jenkins turned down the name or the secret.
func (c Cause) Refused() bool {
	return c.Reason == UnknownAgent || c.Reason == BadSecret
}

// FromJenkins reports whether only Jenkins itself can have given this answer,
// which proves that the way there works.
func (c Cause) FromJenkins() bool {
	return c.Refused() || c.Reason == AlreadyConnected
}

// MayPass reports whether a later attempt, or another pod, may connect with no change of any setting.
func (c Cause) MayPass() bool {
	return c.Outage || c.Transient
}

// Permanent reports whether waiting cannot cure c.
func (c Cause) Permanent() bool {
	return c.Reason == InvalidConfig || c.Reason == WorkDirUnusable
}

// ExitCode returns the launcher's exit code for c.
func (c Cause) ExitCode() int {
	switch {
	case c.Reason == "" || c.Reason == Finished:
		return 0
	case c.Reason == Terminated || c.Reason == AgentCrashed:
		return max(c.Status, 1)
	case c.Permanent() || c.Reason == IncompatibleAgent || c.Reason == StartHookFailed:
		return ExitConfig
	case c.Refused():
		return ExitRefused
	default:
		return ExitUnavailable
	}
}

// String returns the one or two printable lines that end a log.
func (c Cause) String() string {
	lines := string(c.Reason) + ": " + text.Line(c.Message, MessageLimit)
	if c.Hint != "" {
		lines += "\nhint: " + text.Line(c.Hint, HintLimit)
	}
	return lines
}

// Problem is one fault in the configuration.
type Problem struct {
	// What names the setting and its value.
	What string
	Fix  string
}

// Invalid reports all problems as one cause. With no problem there is no cause.
func Invalid(problems ...Problem) Cause {
	if len(problems) == 0 {
		return Cause{}
	}
	var whats, fixes []string
	for _, p := range problems {
		whats = append(whats, p.What)
		fixes = append(fixes, p.Fix)
	}
	return Cause{
		Reason:  InvalidConfig,
		Message: strings.Join(whats, "; "),
		Hint:    NameCloudFields(strings.Join(fixes, "; ")),
	}
}

// TerminationMessage is String, with the message cut so that the hint survives.
// The kubelet shares 12 KiB equally among a pod's containers, and cuts off the rest.
func (c Cause) TerminationMessage() string {
	const share, leastMessage = 1100, 300 // for ten containers and an init container
	rest := len(Cause{Reason: c.Reason, Hint: c.Hint}.String()) + 1
	c.Message = text.Line(c.Message, max(share-rest, leastMessage))
	return c.String() + "\n"
}

// NameCloudFields adds to a hint the fields from which the Kubernetes plugin derives the variables in it.
func NameCloudFields(hint string) string {
	var fields []string
	for _, f := range [][2]string{
		{"JENKINS_URL", `"Jenkins URL"`}, {"JENKINS_TUNNEL", `"Jenkins tunnel"`},
		{"JENKINS_WEB_SOCKET", `"WebSocket"`}, {"JENKINS_DIRECT_CONNECTION", `"Direct Connection"`},
	} {
		if strings.Contains(hint, f[0]) && !strings.Contains(hint, f[1]) {
			fields = append(fields, f[0]+" is "+f[1])
		}
	}
	if len(fields) == 0 {
		return hint
	}
	return hint + " (in the cloud's settings, " + strings.Join(fields, " and ") + ")"
}
