package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// Local checks Java, the jar and the work directory.
func Local(agent *spec.Agent) Report {
	return Report{checkJava(agent.Java), checkJar(agent.Java), checkWorkDir(agent)}
}

func checkJava(java spec.Java) Check {
	began := time.Now()
	path, err := java.Path()
	if err != nil {
		return result("Java", began, "", explain.NoJava(java, err))
	}
	return result("Java", began, strings.TrimSpace(path+" "+java.Version()), cause.Cause{})
}

func checkJar(java spec.Java) Check {
	if java.ClassPath != "" && java.JarVersion() == "" {
		return Check{Name: checkJarName, Outcome: Skipped, Detail: "Java looks for the agent on the class path"}
	}
	began := time.Now()
	info, err := os.Stat(java.Jar.Value)
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	} else if err == nil {
		err = unix.Access(java.Jar.Value, unix.R_OK)
	}
	if err != nil {
		missing := explain.NoJar(java, files.WithoutPath(err).Error())
		missing.Remedy = cause.Remedy{FetchJar: true, JarMissing: true}
		return result(checkJarName, began, "", missing)
	}
	return result(checkJarName, began, strings.TrimSpace(java.Jar.Value+" "+string(java.JarVersion())), cause.Cause{})
}

func checkWorkDir(agent *spec.Agent) Check {
	const name = "work directory"
	began := time.Now()
	dir := agent.WorkDir
	if dir.Value == "" {
		const why = "none is set, so the agent keeps its cache in the home directory"
		return Check{Name: name, Outcome: Skipped, Detail: why}
	}
	for _, path := range []string{dir.Value, filepath.Join(dir.Value, cmp.Or(agent.InternalDir, "remoting"))} {
		if trouble, hint := unusable(path, agent.NeedWorkDir); trouble != "" {
			return result(name, began, "", cause.Cause{
				Reason:  cause.WorkDirUnusable,
				Message: fmt.Sprintf("cannot use the work directory %q (%s): %s", dir.Value, dir.Source, trouble),
				Hint:    hint + ", or correct " + dir.Source,
			})
		}
	}
	return result(name, began, dir.Value, cause.Cause{})
}

// unusable says why the agent could neither use nor create a directory.
func unusable(dir string, mustExist bool) (trouble, hint string) {
	const mount = "mount a writable volume such as an emptyDir there"
	path := dir
	need := uint32(unix.R_OK | unix.W_OK | unix.X_OK)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && mustExist {
		return path + " is missing, and -failIfWorkDirIsMissing is set", mount
	}
	closedParent := errors.Is(err, fs.ErrPermission)
	for err != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		need = unix.W_OK | unix.X_OK
		info, err = os.Stat(path)
	}
	if err != nil {
		return err.Error(), mount
	}
	if !info.IsDir() {
		return path + " is not a directory", mount
	}
	err = unix.Access(path, need)
	owner, known := info.Sys().(*syscall.Stat_t)
	switch {
	case err == nil:
		return "", ""
	case errors.Is(err, unix.EACCES) && known:
		hint = fmt.Sprintf("for a volume, set fsGroup: %d in the pod's securityContext; otherwise %s",
			os.Getgid(), mount)
		if closedParent { // as /home/jenkins is in the official image, whatever is mounted below it
			hint = fmt.Sprintf("this user cannot enter %s, so set runAsUser: %d, "+
				"or give the container a workingDir outside it, such as /agent", path, owner.Uid)
		}
		return fmt.Sprintf("%s has owner %d:%d and mode %04o, and the agent runs as UID %d, GID %d",
			path, owner.Uid, owner.Gid, info.Mode().Perm(), os.Getuid(), os.Getgid()), hint
	}
	return fmt.Sprintf("%s: %v", path, err), mount
}
