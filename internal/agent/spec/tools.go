package spec

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// JDKTools names the programs that lie beside java in a JDK, from release 8 on.
func JDKTools() []string {
	return strings.Fields(`jar jarsigner javac javadoc javah javap jcmd jconsole jdb jdeprscan jdeps jfr jhsdb jimage
		jinfo jjs jlink jmap jmod jnativescan jpackage jps jrunscript jshell jstack jstat jstatd jwebserver keytool
		native2ascii pack200 rmic rmid rmiregistry schemagen serialver unpack200 wsgen wsimport xjc`)
}

// Tool finds one of JDKTools: beside this Java, or else where a shell would have looked next.
func (j Java) Tool(name string, env config.Env) (string, error) {
	var dirs []string
	if path, err := j.Path(); err == nil {
		dirs = []string{filepath.Dir(path), filepath.Join(j.Home(), "bin")}
	}
	return findReal(name, append(dirs, filepath.SplitList(env["PATH"])...))
}

// findReal returns the first program of a name in some directories that is not the launcher.
func findReal(name string, dirs []string) (string, error) {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := proc.LookPath(path); err == nil && !isShim(path) {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

// isShim reports whether a program is a launcher under another name.
func isShim(program string) bool {
	path, err := proc.LookPath(program)
	if err != nil {
		return false
	}
	target, _ := filepath.EvalSymlinks(path) // the lookup has just followed the same links
	return filepath.Base(target) == "jnlp-launcher"
}

// isShimDirectory reports whether a directory is the java/bin that install writes.
func isShimDirectory(dir string) bool {
	return strings.HasSuffix(filepath.Clean(dir), "/java/bin") && isShim(filepath.Join(dir, "java"))
}
