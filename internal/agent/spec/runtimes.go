package spec

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const (
	// officialHome is where the official agent images keep their Java.
	officialHome = "/opt/java/openjdk"
	// foundSource is the ProgramSource of a Java that no variable names.
	foundSource = "the launcher's choice"
)

// chooseProgram sets the Java to run.
func (j *Java) chooseProgram(env config.Env) {
	named := env.Get("JENKINS_JAVA_BIN")
	j.ThroughShim = j.ThroughShim || isShim(named)
	// Injection saves the pod's own value here. If there was none, the kubelet leaves the reference as it is.
	if saved := env.Get("JNLP_JAVA_BIN"); isShim(named) && saved != "" && saved != "$(JENKINS_JAVA_BIN)" {
		named = saved
	}
	if own := env.Get("LAUNCHER_JAVA_BIN"); own != "" && !isShim(own) {
		j.Program = splitProgram(own)
		j.ProgramSource = "LAUNCHER_JAVA_BIN"
		return
	}
	if named != "" && !isShim(named) {
		j.Program = splitProgram(named)
		j.ProgramSource = "JENKINS_JAVA_BIN"
		return
	}

	j.Program = []string{"java"}
	j.ProgramSource = "PATH"
	// An entrypoint may have made JAVA_HOME or PATH from the shim's path.
	home := env.Get("JAVA_HOME")
	if named != "java" && home != "" && !isShim(filepath.Join(home, "bin", "java")) {
		j.Program = []string{filepath.Join(home, "bin", "java")}
		j.ProgramSource = "JAVA_HOME"
	} else if isShim("java") {
		next, _ := findReal("java", filepath.SplitList(env["PATH"])) // Path reports that there is none
		j.Program = []string{cmp.Or(next, "java")}
	}
	// The shim's variable hides the image's own, which may have named a better Java than JAVA_HOME does.
	j.replaceable = j.ThroughShim
}

// replaceUnusable takes another Java if this one is missing, or is sure not to load the jar.
func (j *Java) replaceUnusable() {
	if !j.replaceable {
		return
	}
	_, err := j.Path()
	release := j.Release()
	needed := releaseForJar(j.Jar.Value)
	var why string
	switch {
	case err != nil:
		why = fmt.Sprintf("there is none at %q (%s)", j.Program[0], j.ProgramSource)
	case 0 < release && release < needed:
		why = fmt.Sprintf("%s (%s) is Java %d, and the jar needs %d", j.Program[0], j.ProgramSource, release, needed)
	default:
		return
	}
	if newer := j.Newer(needed); newer != "" {
		j.setProgram(newer, why)
	}
}

func (j *Java) setProgram(path, why string) {
	j.Program = []string{path}
	j.ProgramSource = foundSource
	j.Replaced = why
}

// splitProgram splits a variable into words, as the stock script does, unless it is the path of a file.
func splitProgram(value string) []string {
	if _, err := os.Stat(value); err == nil {
		return []string{value}
	}
	return strings.Fields(value)
}

// Newer returns the path of a Java that is newer than this one, and has at least a release.
// It returns "" if the image has none, or if the user has chosen this one.
func (j Java) Newer(atLeast int) string {
	if !j.replaceable {
		return ""
	}
	atLeast = max(atLeast, j.Release()+1)
	if usableRelease(officialHome) >= atLeast {
		return officialHome + "/bin/java"
	}
	best := ""
	for _, pattern := range []string{"/usr/lib/jvm/*", "/opt/*", "/opt/*/*"} {
		homes, _ := filepath.Glob(pattern) // the patterns are valid
		for _, home := range homes {
			if release := usableRelease(home); release >= atLeast {
				best = home + "/bin/java"
				atLeast = release + 1
			}
		}
	}
	return best
}

// usableRelease returns the release of the Java in a directory, or 0 if none there can be run.
func usableRelease(home string) int {
	if _, err := proc.LookPath(home + "/bin/java"); err != nil {
		return 0
	}
	return featureRelease(releaseFile(home).Get("JAVA_VERSION"))
}

// releaseFile reads the file in which a Java runtime describes itself.
func releaseFile(home string) config.Env {
	content, _ := files.Read(filepath.Join(home, "release"), 64<<10) // without it nothing is known
	return config.ParseEnv(strings.Split(string(content), "\n"))
}

// featureRelease turns "21.0.4" into 21 and "1.8.0_392" into 8. It returns 0 for anything else.
func featureRelease(version string) int {
	version = strings.TrimPrefix(version, "1.")
	end := strings.IndexAny(version+".", ".-+_")
	release, _ := strconv.Atoi(version[:end])
	return release
}

// Version returns the runtime's version, or "".
func (j Java) Version() string {
	return releaseFile(j.Home()).Get("JAVA_VERSION")
}

// Release returns the runtime's feature release, such as 21, or 0.
func (j Java) Release() int {
	return featureRelease(j.Version())
}

// IsHotSpot reports whether the JVM is HotSpot. OpenJ9 has a libjvm.so in the same place, and a folder of its own.
func (j Java) IsHotSpot() bool {
	home := j.Home()
	_, noServer := os.Stat(home + "/lib/server/libjvm.so")
	openJ9, _ := filepath.Glob(home + "/lib/*/libj9vm*.so") // the pattern is valid
	return noServer == nil && len(openJ9) == 0
}
