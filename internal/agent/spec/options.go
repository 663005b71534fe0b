// Package spec merges the variables and options of the Jenkins agent into one
// configuration, and writes Java's command line from it.
package spec

import (
	"slices"
	"strings"
)

// The options that the launcher reads. Others are passed through.
const (
	optURL              = "-url"
	optSecret           = "-secret"
	optName             = "-name"
	optTunnel           = "-tunnel"
	optWebSocket        = "-webSocket"
	optHeader           = "-webSocketHeader"
	optDirect           = "-direct"
	optIdentity         = "-instanceIdentity"
	optProtocols        = "-protocols"
	optWorkDir          = "-workDir"
	optInternalDir      = "-internalDir"
	optNeedWorkDir      = "-failIfWorkDirIsMissing"
	optLoggingConfig    = "-loggingConfig"
	optJarCache         = "-jar-cache"
	optCert             = "-cert"
	optNoCertCheck      = "-noCertificateCheck"
	optCredentials      = "-credentials"
	optProxyCredentials = "-proxyCredentials"
	optAuth             = "-auth"
	optNoReconnect      = "-noReconnect"
	optNoReconnectAfter = "-noReconnectAfter"
	optNoKeepAlive      = "-noKeepAlive"
	optJnlpURL          = "-jnlpUrl"
	optConnectTo        = "-connectTo"
	optTCP              = "-tcp"
	optHeadless         = "-headless"
	optHelp             = "-help"
	optVersion          = "-version"
)

// form says what an option takes, and how its occurrences combine.
type form int

const (
	unknown form = iota
	flag         // no value
	single       // the last one wins
	list         // all those of the strongest source
	set          // all those of every source
)

func formOf(name string) form {
	switch name {
	case optWebSocket, optNeedWorkDir, optNoCertCheck, optNoReconnect, optNoKeepAlive, optHeadless,
		optHelp, optVersion, "-text", "-ping":
		return flag
	case optSecret, optName, optTunnel, optDirect, optIdentity, optWorkDir, optInternalDir, optLoggingConfig,
		optCredentials, optProxyCredentials, optAuth, optNoReconnectAfter, optJnlpURL, optConnectTo, optTCP,
		optJarCache, "-agentLog":
		return single
	case optURL, optProtocols:
		return list
	case optHeader, optCert:
		return set
	}
	return unknown
}

func canonical(name string) string {
	switch name {
	case "-directConnection":
		return optDirect
	case "-disableHttpsCertValidation":
		return optNoCertCheck
	case "-jnlpCredentials":
		return optCredentials
	case "-noreconnect":
		return optNoReconnect
	}
	return name
}

// sensitive options never appear on Java's command line or in a log.
func sensitive(name string) bool {
	return slices.Contains([]string{optSecret, optCredentials, optProxyCredentials, optAuth, optHeader}, name)
}

// rank orders the sources of options; the higher one wins.
type rank int

const (
	fromVariable rank = iota
	fromRemotingOpts
	fromArguments
)

// option is one occurrence of an option.
type option struct {
	name, value string
	rank        rank
	// source is what the user would have to edit, such as "JENKINS_URL".
	source string
	// off is set for a flag that is turned off, as in -webSocket=false.
	off bool
	// verbatim holds an unknown option and its value, as they were given.
	verbatim []string
}

// Setting is a value together with where it came from.
type Setting struct {
	Value, Source string
}

type options []option

func (all options) find(name string) (option, bool) {
	for _, o := range slices.Backward(all) {
		if o.name == name {
			return o, true
		}
	}
	return option{}, false
}

func (all options) has(name string) bool {
	_, ok := all.find(name)
	return ok
}

func (all options) setting(name string) Setting {
	o, _ := all.find(name)
	return Setting{Value: o.value, Source: o.source}
}

// IsAgentOption reports whether a word is an option of the agent's, which the JVM does not know.
func IsAgentOption(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return formOf(canonical(name)) != unknown && name != optHelp && name != optVersion
}
