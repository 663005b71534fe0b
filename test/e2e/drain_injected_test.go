//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const postgresImage = "localhost/postgres:test"

// loadPostgres makes an image of this machine's PostgreSQL. Like the official one, it is stopped with SIGINT.
func loadPostgres(t *testing.T) {
	t.Helper()
	homes, err := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	check(t, err)
	if len(homes) == 0 {
		t.Skip("this test needs Debian's package postgresql")
	}
	home := filepath.Dir(filepath.Dir(homes[0]))
	fill := func(dir string) *rig.Rootfs {
		r := rig.NewRootfs(dir)
		for _, file := range strings.Fields("bin/postgres bin/initdb bin/psql lib/plpgsql.so lib/dict_snowball.so") {
			r.Copy(home+"/"+file, home+"/"+file)
			r.Libraries(home + "/" + file)
		}
		share := "/usr/share/postgresql/" + filepath.Base(home)
		r.Copy(share, share)
		r.Do(os.MkdirAll(dir+"/usr/share/zoneinfo", 0o755))
		r.Write("/usr/local/bin/docker-entrypoint.sh",
			"#!/bin/sh -e\ninitdb --no-sync --auth=trust >/dev/null\nexec \"$@\" -c unix_socket_directories=/tmp\n")
		return r
	}
	check(t, cluster.Import(postgresImage, fill, "USER jenkins",
		"ENV PATH=/usr/local/bin:/bin:"+home+"/bin PGDATA=/tmp/data PGHOST=/tmp PGDATABASE=postgres"))
	build := docker("build", "--network=none", "-t", postgresImage, "-")
	build.Stdin = strings.NewReader("FROM " + postgresImage + "\nSTOPSIGNAL SIGINT\n")
	_, err = rig.Output(build)
	check(t, err)
	check(t, pipe(docker("save", postgresImage), exec.Command("ctr", "images", "import", "-")))
}

// endsWithTheBuild ends the build as Jenkins does. The pod must then go, long before its grace period is over.
func (r trial) endsWithTheBuild() {
	r.Helper()
	r.jenkins.do("terminate")
	mustRun(r, "delete", "pod", r.name, "--wait=false", "--ignore-not-found")
	r.gone()
}

func (r trial) drains() {
	r.Helper()
	grace := mustRun(r, "get", "pod", r.name, "-o", "jsonpath={.spec.terminationGracePeriodSeconds}")
	if grace != "1825" {
		r.Fatalf("the grace period is %s", grace)
	}
	r.evict()
	check(r, r.log.Await("draining"))
}

// The values are those of the guide.
func TestInjectedPodsDrain(t *testing.T) {
	install(t, "--set=settings.LAUNCHER_DRAIN_TIMEOUT=30m,injection.terminationGracePeriodSeconds=1825")
	quitTool := `{name: tool, image: "` + pickyToolImage + `", command: [cat], tty: true}`

	t.Run("a tool that is stopped with SIGQUIT", func(t *testing.T) {
		t.Parallel()
		r := scenario{name: "quit", tools: quitTool}.begin(t, true)
		r.drains()
		check(t, r.finish())
		r.endsWithTheBuild()
	})

	t.Run("such a tool after a usual build", func(t *testing.T) {
		t.Parallel()
		scenario{name: "quit-later", tools: quitTool}.begin(t, true).endsWithTheBuild()
	})

	t.Run("a database", func(t *testing.T) {
		loadPostgres(t)
		t.Parallel()
		r := scenario{name: "database", wrap: "db", tools: `{name: db, image: "` + postgresImage + `",
			command: [docker-entrypoint.sh, postgres], readinessProbe: {periodSeconds: 1, tcpSocket: {port: 5432}},
			args: [-c, "listen_addresses=*"]}`}.begin(t, true)
		log := r.follow("db")
		check(t, log.Await("ready to accept connections"))
		r.exec("db", `psql -c "create table steps as select 'before the eviction' as step"`)
		r.drains()
		check(t, log.Await("draining"))
		check(t, r.finish())
		contains(t, r.exec("db", `psql -c "table steps"`), "before the eviction")
		r.endsWithTheBuild()
		check(t, log.Await("fast shutdown request(?s:.*)database system is shut down"))
	})
}

// The controller's end stands in for a mesh's proxy that has exited. The reconnect limit shortens the drain's 5 min.
func TestADrainEndsWhenItsConnectionIsGoneForGood(t *testing.T) {
	install(t, "--set=settings.LAUNCHER_DRAIN_TIMEOUT=30m,injection.terminationGracePeriodSeconds=1825")
	r := scenario{name: "cut-off", tools: catTool, env: []string{"LAUNCHER_RECONNECT_TIMEOUT=5s"}}.begin(t, true)
	r.drains()
	r.jenkins.do("down")
	r.gone()
}
