package remoting

import (
	"strconv"
	"strings"
)

// FaultKind is what the agent's words say went wrong.
type FaultKind int

// The kinds of fault. Where one attempt shows several, the later one in this
// list is the more telling.
const (
	Unexplained FaultKind = iota
	ConnectionFailed
	Closed
	TimedOut
	ConnectionRefused
	Silent
	Handshake
	PortUnreachable
	Unresolved
	ProxyRefused
	TLSFailed
	Untrusted
	Status
	NotJenkins
	WrongProtocol
	ProtocolDisabled
	WrongIdentity
	Rejected
	Busy
	WrongSecret
	UnknownName
	TooOld
	JavaTooOld
	BadIdentity
	BadAddress
	BadWorkDir
	BadJar
	BadJVMOption
	Usage
)

// Fault is the agent's own account of a failure.
type Fault struct {
	Kind FaultKind
	// Words is the part of the log that tells it.
	Words string
	// AtPort is set if the agent had got as far as the agent port.
	AtPort bool
	// Address is where it was connecting to, if it said so.
	Address string
	// Code is the HTTP status of a Status fault.
	Code int
}

type sign struct {
	words string
	kind  FaultKind
}

// signs match anywhere in a line, since the locale and the log format decide
// what surrounds a message. Release jars rename library packages, so none is named.
//
// "The server rejected the connection" and ConnectionRefusalException are no
// signs: the agent logs them for a DNS failure too.
var signs = []sign{
	{"Failed to connect", ConnectionFailed},
	{"ClosedChannelException", Closed},
	{"Connection closed before acknowledgement sent", Closed},
	{"Connection reset", Closed},
	{"Unexpected end of file from server", Closed},
	{"timed out", TimedOut},
	{"No route to host", ConnectionRefused},
	{"Network is unreachable", ConnectionRefused},
	{"Connection refused", ConnectionRefused},
	{"Timeout waiting for ACK", Silent},
	{"Handshake error", Handshake},
	{"Handshake response not received", Handshake},
	{"is not reachable", PortUnreachable},
	{"UnknownHostException", Unresolved},
	{"UnresolvedAddressException", Unresolved},
	{"Got a bad response from proxy", ProxyRefused},
	{"Unable to tunnel through proxy", ProxyRefused},
	{"SSL handshake has failed", TLSFailed},
	{"Unsupported or unrecognized SSL message", TLSFailed},
	{"PKIX path", Untrusted},
	{"No subject alternative", Untrusted},
	{"No name matching", Untrusted},
	{"HTTPS hostname wrong", Untrusted},
	{"/ is invalid: ", Status},
	{"login is not ready: ", Status},
	{"response code=", Status},
	{"invalid X-Instance-Identity", NotJenkins},
	{" is not Jenkins", NotJenkins},
	{"is publishing an invalid port", NotJenkins},
	{"Server redirected too many", NotJenkins},
	{"Incorrect acknowledgement sequence", WrongProtocol},
	{"None of the protocols are enabled", ProtocolDisabled},
	{"is not in the list of trusted keys", WrongIdentity},
	{"Local headers refused by remote:", Rejected},
	{"is already connected to this", Busy},
	{"Failed to disconnect the current client", Busy},
	{"Authorization failure", WrongSecret},
	{"Authentication failure", WrongSecret},
	{"Unknown client name", UnknownName},
	{"is not an inbound agent", UnknownName},
	{"is not a JNLP agent", UnknownName},
	{"Agent version ", TooOld},
	{classVersionError, JavaTooOld},
	{"Invalid instanceIdentity", BadIdentity},
	{"Invalid HOST:PORT value", BadAddress},
	{"URISyntaxException", BadAddress},
	{"fully accessible to the remoting executable", BadWorkDir},
	{`"main" java.nio.file.AccessDeniedException`, BadWorkDir},
	{`"main" java.nio.file.FileSystemException`, BadWorkDir},
	{"Failed to initialize FileSystem JAR Cache", BadWorkDir},
	{"Failed to initialize the default JAR Cache", BadWorkDir},
	{"Unable to access jarfile", BadJar},
	{"Invalid or corrupt jarfile", BadJar},
	{"no main manifest attribute", BadJar},
	{"Unrecognized VM option", BadJVMOption},
	{"Unrecognized option", BadJVMOption},
	{"Improperly specified VM option", BadJVMOption},
	{"Invalid maximum heap size", BadJVMOption},
	{"Invalid initial heap size", BadJVMOption},
	{"Could not create the Java Virtual Machine", BadJVMOption},
	{"Could not find or load main class", BadJVMOption},
}

const classVersionError = "UnsupportedClassVersionError"

// note keeps the most telling sign of a line. Among equals the first stays.
func (f *Fault) note(line string) {
	for _, sign := range signs {
		if sign.kind <= f.Kind {
			continue
		}
		at := strings.Index(line, sign.words)
		if at < 0 {
			continue
		}
		if sign.kind == Status {
			rest := line[at+len(sign.words):]
			code, err := strconv.Atoi(rest[:min(3, len(rest))])
			if err != nil {
				continue
			}
			f.Code = code
		}
		f.Kind, f.Words = sign.kind, clause(line, at)
	}
}

// clause returns a line from the start of the clause that holds a place, which
// drops the date, the level and the names of outer exceptions.
func clause(line string, at int) string {
	start := strings.LastIndex(line[:at], ": ")
	if start < 0 {
		return strings.Clone(line)
	}
	return strings.Clone(line[start+2:])
}
