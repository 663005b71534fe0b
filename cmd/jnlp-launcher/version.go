package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/module"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

// The Makefile sets these through the linker. Any other build leaves them empty.
var version, commit string

// buildVersion returns the linker's values, or else what the go command has recorded.
func buildVersion() (string, string) {
	info, found := debug.ReadBuildInfo()
	if !found {
		info = &debug.BuildInfo{}
	}
	recordedVersion, recordedCommit := recorded(info)
	return cmp.Or(version, recordedVersion, "dev"), cmp.Or(commit, recordedCommit, "unknown")
}

// recorded returns the version and the commit from a binary's build information. What is not known is "".
func recorded(info *debug.BuildInfo) (version, commit string) {
	if info.Main.Version != "(devel)" {
		version = info.Main.Version
	}
	// go install has no checkout, but a version without a tag ends in its commit.
	commit, _ = module.PseudoVersionRev(version)
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value[:min(len(setting.Value), 12)]
		}
	}
	return cmp.Or(version, commit), commit
}

func runVersion([]string, config.Env) int {
	version, commit := buildVersion()
	fmt.Printf("jnlp-launcher %s (commit %s, %s, linux/%s)\n", version, commit, runtime.Version(), runtime.GOARCH)
	return 0
}
