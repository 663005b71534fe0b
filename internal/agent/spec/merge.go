package spec

import (
	"fmt"
	"slices"
	"strings"
)

// merge keeps the occurrences that count, by each option's form. It goes
// backwards, since a later one replaces an earlier one.
func (p *parser) merge() {
	var merged options
	seen := map[[2]string]bool{}
	strongest := map[string]rank{}
	for _, o := range slices.Backward(p.options) {
		key := [2]string{o.name}
		unique := false
		switch form := formOf(o.name); {
		case form == list:
			key[1] = o.value
			strongest[o.name] = max(strongest[o.name], o.rank)
		case o.name == optHeader:
			key[1], _, _ = strings.Cut(o.value, "=") // the header's name
		case form == set || form == unknown:
			unique = true
		}
		if (unique || !seen[key]) && !o.off && o.rank >= strongest[o.name] {
			merged = append(merged, o)
		}
		seen[key] = true
	}
	slices.Reverse(merged)
	p.options = merged
}

// resolveConflicts handles the options that the agent rejects together. The stronger
// source wins. Between equals the mode wins where one is named first below,
// and otherwise the user has to choose.
func (p *parser) resolveConflicts() {
	given := slices.Clone(p.options)
	for _, pair := range []struct {
		first, second string
		firstWinsTie  bool
	}{
		{optJnlpURL, optDirect, false},
		{optJnlpURL, optURL, false},
		{optJnlpURL, optName, false},
		{optJnlpURL, optTunnel, false},
		{optJnlpURL, optWebSocket, false},
		{optWebSocket, optDirect, false},
		{optDirect, optURL, true},
		{optWebSocket, optCredentials, false},
		{optWebSocket, optNoKeepAlive, false},
		{optDirect, optTunnel, true},
		{optWebSocket, optTunnel, true},
		{optCert, optNoCertCheck, false},
		{optNoReconnect, optNoReconnectAfter, false},
	} {
		first, ok := p.options.find(pair.first)
		second, both := p.options.find(pair.second)
		switch {
		case !ok || !both:
		case first.rank > second.rank || first.rank == second.rank && pair.firstWinsTie:
			p.drop(second, "it cannot be used with "+first.source)
		case second.rank > first.rank:
			p.drop(first, "it cannot be used with "+second.source)
		default:
			p.problem(fmt.Sprintf("%s cannot be used with %s", first.source, second.source),
				fmt.Sprintf("remove %s or %s", first.source, second.source))
		}
	}

	for _, pair := range [][2]string{
		{optIdentity, optDirect}, {optProtocols, optDirect}, {optHeader, optWebSocket},
		{optInternalDir, optWorkDir}, {optNeedWorkDir, optWorkDir},
	} {
		dependent, ok := p.options.find(pair[0])
		switch {
		case !ok || p.options.has(pair[1]):
		case dependent.rank == fromVariable || given.has(pair[1]):
			p.drop(dependent, "it needs "+pair[1])
		default:
			p.problem(dependent.source+" needs "+pair[1], fmt.Sprintf("add %s or remove %s", pair[1], pair[0]))
		}
	}
}

func (p *parser) drop(o option, why string) {
	p.options = slices.DeleteFunc(p.options, func(other option) bool { return other.name == o.name })
	p.warn("ignoring %s: %s", o.source, why)
}
