package spec

import (
	"cmp"
	"os/user"
	"path/filepath"
)

// JarCache returns the directory in which the agent keeps the controller's jars, or "" if that is not known.
func (a *Agent) JarCache() string {
	if named := a.options.setting(optJarCache).Value; named != "" {
		return named
	}
	if a.WorkDir.Value != "" {
		return filepath.Join(a.WorkDir.Value, cmp.Or(a.InternalDir, "remoting"), "jarCache")
	}
	// Java takes the home directory from the user's account, and looks at HOME only if there is none.
	home := a.Env["HOME"]
	if account, err := user.Current(); err == nil {
		home = account.HomeDir
	}
	home = cmp.Or(a.Java.Properties()["user.home"], home)
	if home == "" {
		return ""
	}
	return filepath.Join(home, ".jenkins", "cache", "jars")
}
