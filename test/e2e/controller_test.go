//go:build e2e

package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

var controllers atomic.Int32

// jenkins is a controller on the node, which one test can steer.
type jenkins struct {
	testing.TB
	rig.Controller
	address string
}

func newJenkins(tb testing.TB) jenkins {
	tb.Helper()
	needNode(tb)
	j := jenkins{TB: tb, address: fmt.Sprint("10.77.1.", controllers.Add(1))}
	check(tb, rig.Run("ip", "address", "add", j.address+"/32", "dev", "lo"))
	if j.Controller = standin.NewController(j.address, standin.NewCertificate("jenkins")); rig.AgentJar() != "" {
		var err error
		j.Controller, err = rig.NewRemotingAt(j.address)
		check(tb, err)
	}
	check(tb, j.Set("name", "*"))
	j.do("up")
	return j
}

func (j jenkins) url() string {
	return "JENKINS_URL=http://" + j.address + ":8080/"
}

func (j jenkins) do(action string) string {
	j.Helper()
	output, err := j.Do(action)
	check(j, err)
	return output
}

// sh runs a build step on the agent.
func (j jenkins) sh(script string) string {
	j.Helper()
	check(j, j.Set("cmd", script))
	return j.do("sh")
}
