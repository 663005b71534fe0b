package agentlog

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"
)

// FaultKind is what the agent's words say went wrong.
type FaultKind int

// The kinds of fault. Where one attempt shows several, the later one in this
// list is the more specific.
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
	NotTLS
	Untrusted
	Expired
	WrongHostName
	BadTrustStore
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
	NoMemory
	NoThreads

	// These end the JVM, and count only if it does exit.
	BadAddress
	BadWorkDir
	BadJar
	JVMFailed
	BadJVMOption
	BadJavaAgent
	NoResources
	Usage
	SecretUnreadable
)

func (k FaultKind) endsJVM() bool {
	return k >= BadAddress
}

// Fault is the agent's own account of a failure.
type Fault struct {
	Kind FaultKind
	// Quote is the part of the log that shows it. It is for people, and is not parsed again.
	Quote string
	// RootCause is the innermost exception.
	RootCause string
	// AtPort is set if the agent had got as far as the agent port. Host and Port
	// are where it was connecting to, if it said so.
	AtPort     bool
	Host, Port string

	// Code is the HTTP status of Status and ProxyRefused.
	Code int
	// JNLPFile is set if that is the answer to -jnlpUrl.
	JNLPFile bool
	// MinVersion is the remoting version that TooOld asks for.
	MinVersion string
	// Answer is the first bytes that WrongProtocol got.
	Answer string
	// NeededJava and OwnJava are the releases in JavaTooOld, or 0.
	NeededJava, OwnJava int
}

type pattern struct {
	words string
	kind  FaultKind
}

// patterns match anywhere in a line, since the locale and the log format decide
// what surrounds a message. Release jars rename library packages, so none is named.
//
// "The server rejected the connection" and ConnectionRefusalException are no
// patterns: the agent logs them for a DNS failure too.
var patterns = []pattern{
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
	{"Unsupported or unrecognized SSL message", NotTLS},
	{"PKIX path", Untrusted},
	{"validity check failed", Expired},
	{"No subject alternative", WrongHostName},
	{"No name matching", WrongHostName},
	{"problem accessing trust store", BadTrustStore},
	{"trustAnchors parameter must be non-empty", BadTrustStore},
	{"/ is invalid: ", Status},
	{"-agent.jnlp", Status},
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
	{noThread, NoThreads},
	{"Invalid HOST:PORT value", BadAddress},
	{"fully accessible to the remoting executable", BadWorkDir},
	{`"main" java.nio.file.AccessDeniedException`, BadWorkDir},
	{`"main" java.nio.file.FileSystemException`, BadWorkDir},
	{"Failed to initialize FileSystem JAR Cache", BadWorkDir},
	{"Root directory not writable", BadWorkDir},
	{"Unable to access jarfile", BadJar},
	{"Invalid or corrupt jarfile", BadJar},
	{"no main manifest attribute", BadJar},
	{"Unrecognized VM option", BadJVMOption},
	{"Unrecognized option", BadJVMOption},
	{"Improperly specified VM option", BadJVMOption},
	{"Invalid maximum heap size", BadJVMOption},
	{"Invalid initial heap size", BadJVMOption},
	{"Could not create the Java Virtual Machine", JVMFailed},
	{"Error occurred during initialization of ", JVMFailed},
	{"processing of -javaagent failed", JVMFailed},
	{"JAR manifest missing", BadJavaAgent},
	{"pthread_create failed", NoResources},
	{noThread, NoResources},
	{"insufficient memory for the Java Runtime", NoResources},
	{"Could not find or load main class", BadJVMOption},
}

const classVersionError = "UnsupportedClassVersionError"

// note keeps the most specific pattern of a line. Among equals the first stays.
// It looks either at the kinds that end the JVM, or at the others.
func (f *Fault) note(line string, fatal bool) {
	for _, p := range patterns {
		if p.kind <= f.Kind || p.kind.endsJVM() != fatal {
			continue
		}
		if at := strings.Index(line, p.words); at >= 0 {
			f.set(p.kind, line, line[at+len(p.words):], clause(line, at))
		}
	}
}

// noteRootCause keeps the first exception of an attempt, or the last of its causes.
func (f *Fault) noteRootCause(line string) {
	name, _, _ := strings.Cut(line, ": ")
	isException := strings.HasSuffix(name, exception) && !strings.Contains(line, "The server rejected the connection")
	if root, ok := strings.CutPrefix(line, causedBy); ok {
		f.RootCause = root
	} else if f.RootCause == "" && isException {
		f.RootCause = line
	}
}

// set parses the details of a kind of fault. rest is what follows its pattern in line.
func (f *Fault) set(kind FaultKind, line, rest, quote string) {
	switch kind {
	case Status:
		if !strings.ContainsAny(rest[:min(1, len(rest))], digits) { // a JNLP file's URL may have a query
			_, rest, _ = strings.Cut(rest, ": ")
		}
		code, err := strconv.Atoi(rest[:min(3, len(rest))])
		if err != nil {
			return
		}
		f.Code = code
		f.JNLPFile = strings.Contains(line, "-agent.jnlp")
	case ProxyRefused:
		f.Code, _ = strconv.Atoi(cmp.Or(wordAfter(rest, "HTTP/1.1 "), wordAfter(rest, "HTTP/1.0 ")))
	case TooOld:
		f.MinVersion = wordAfter(rest, "")
	case WrongProtocol:
		answer, _ := hex.DecodeString(wordAfter(rest, " got 0x"))
		f.Answer = string(answer)
	case JavaTooOld:
		f.NeededJava = javaRelease(wordAfter(line, "(class file version "))
		f.OwnJava = javaRelease(wordAfter(line, "versions up to "))
	}
	f.Kind = kind
	f.Quote = quote
}

// javaRelease turns a class file version such as "65.0)," into 21.
func javaRelease(classVersion string) int {
	const firstVersion = 44
	major, _, _ := strings.Cut(classVersion, ".")
	n, _ := strconv.Atoi(major)
	return max(n-firstVersion, 0)
}

// clause returns a line from the start of the clause that holds a place, which
// drops the date, the level and the names of outer exceptions.
func clause(line string, at int) string {
	start := strings.LastIndex(line[:at], ": ")
	if start < 0 {
		return line
	}
	return line[start+2:]
}
