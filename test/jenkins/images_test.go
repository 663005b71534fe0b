//go:build jenkins

package jenkins

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	toolsImage    = "localhost/tools:test"
	postgresImage = "localhost/postgres:test"
	// companyImage has the launcher as its entrypoint.
	companyImage = "localhost/company-agent:test"
)

// postgresEntrypoint does what the official image's does, as far as the cases need it.
const postgresEntrypoint = `#!/bin/sh -e
initdb --auth=trust --username=postgres --no-sync
exec "$@"
`

// hostPostgres returns the directory of Debian's PostgreSQL, or "".
func hostPostgres() string {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(servers) == 0 {
		return ""
	}
	return filepath.Dir(filepath.Dir(servers[0]))
}

// hasPostgres reports whether the cluster has postgresImage. Another cluster is given the official image.
func hasPostgres() bool {
	return !cluster.OnNode() || hostPostgres() != ""
}

func loadImages() error {
	if err := (cluster.Images{}).Load(); err != nil {
		return err
	}
	err := cluster.BuildImage(companyImage, "examples/entrypoint/Dockerfile",
		"--build-arg=INJECTOR="+cluster.InjectorImage)
	if err != nil {
		return err
	}
	if err := cluster.Import(toolsImage, rig.NewRootfs); err != nil {
		return err
	}
	if err := giveToKubelet(companyImage, toolsImage); err != nil || !hasPostgres() {
		return err
	}
	path := "ENV PATH=/usr/local/bin:/bin:" + hostPostgres() + "/bin"
	if err := cluster.Import(postgresImage, postgresBase, path); err != nil {
		return err
	}
	cmd := cluster.Docker("build", "--network=none", "-t", postgresImage, "-") // an import cannot set the signal
	cmd.Stdin = strings.NewReader("FROM " + postgresImage + "\nSTOPSIGNAL SIGINT\n")
	if _, err := rig.Output(cmd); err != nil {
		return err
	}
	return giveToKubelet(postgresImage)
}

func giveToKubelet(images ...string) error {
	save := cluster.Docker(append([]string{"save"}, images...)...)
	return cluster.Pipe(save, exec.Command("ctr", "images", "import", "-"))
}

// postgresBase has the real server, and stands in for the rest of the official image.
func postgresBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	for _, name := range []string{"bin/postgres", "bin/initdb", "bin/psql", "lib/dict_snowball.so", "lib/plpgsql.so"} {
		path := filepath.Join(hostPostgres(), name)
		r.Copy(path, path)
		r.Libraries(path)
	}
	r.Copy("/usr/share/postgresql", "/usr/share/postgresql")
	r.Copy("/usr/share/zoneinfo/UTC", "/usr/share/zoneinfo/UTC")
	r.Do(os.Mkdir(dir+"/run/postgresql", 0o755), os.Chmod(dir+"/run/postgresql", 0o777))
	r.Write("/usr/local/bin/docker-entrypoint.sh", postgresEntrypoint)
	return r
}
