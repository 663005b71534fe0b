// Package chart keeps the Helm chart in step with the launcher.
package chart

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The chart runs no Job for a value that it knows to be valid.
func TestEachValueThatSkipsTheCheckIsValid(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("helm"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs helm")
	}
	schema, err := os.ReadFile(rig.Root("deploy/chart/values.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`LAUNCHER_\w+`).FindAllString(string(schema), -1)

	skipped := map[string]bool{}
	for value := range strings.SplitSeq(",0,0s,1,999,9999h,9d,5mn,true,false,off,auto,always,never,now,after-hooks,text,json,debug,info,warn,error", ",") {
		helm := exec.Command("helm", "template", rig.Root("deploy/chart"), "--kube-version=1.36.0", "--show-only=templates/check.yaml",
			"--set=injection.enabled=true,image.repository=injector,image.tag=1")
		for _, name := range names {
			helm.Args = append(helm.Args, "--set=settings."+name+"="+value)
		}
		jobs, err := rig.Output(helm)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			if strings.Contains(jobs, "{name: "+name+",") {
				continue
			}
			skipped[fmt.Sprint(name, "=", value)] = true
			if _, problems := config.Load(config.Env{name: value}); len(problems) > 0 {
				t.Errorf("%s=%s is not checked: %v", name, value, problems)
			}
		}
	}
	for _, way := range []string{"SELF_DELETE=never", "KIND_CLEANUP=off", "PREFLIGHT=false", "DRAIN_TIMEOUT=0", "CONNECT_TIMEOUT=9999h", "WAIT_FOR="} {
		if !skipped["LAUNCHER_"+way] {
			t.Errorf("LAUNCHER_%s needs a Job", way)
		}
	}
}
