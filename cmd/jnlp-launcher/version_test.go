package main

import (
	"runtime/debug"
	"testing"
)

func TestTheRecordedVersion(t *testing.T) {
	t.Parallel()
	const revision = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ name, module, revision, version, commit string }{
		{"go install of a tag", "v1.2.0", "", "v1.2.0", ""},
		{"go install of a branch", "v0.0.0-20260102030405-0123456789ab", "", "v0.0.0-20260102030405-0123456789ab", "0123456789ab"},
		{"go build in a checkout", "v1.2.0+dirty", revision, "v1.2.0+dirty", "0123456789ab"},
		{"only a commit", "(devel)", revision, "0123456789ab", "0123456789ab"},
		{"a copy of the files", "(devel)", "", "", ""},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}}
		if c.revision != "" {
			info.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: c.revision}}
		}
		if version, commit := recorded(info); version != c.version || commit != c.commit {
			t.Errorf("%s: version %q and commit %q", c.name, version, commit)
		}
	}
}
