package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// buildCookie is the variable that Jenkins gives to each process of a build, in a Pipeline and in a freestyle job.
const buildCookie = "JENKINS_SERVER_COOKIE"

// InBuild reports whether a Jenkins build has started this process, whose variables are env.
// A cookie that the container has had from its start is the pod template's or the image's.
func InBuild(env map[string]string) bool {
	if env[buildCookie] == "" {
		return false
	}
	first := firstOfContainer()
	if first == os.Getpid() {
		return false
	}
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", first)) // another user's cannot be read
	return !slices.Contains(strings.Split(string(environ), "\x00"), buildCookie+"="+env[buildCookie])
}

// firstOfContainer returns the process that the runtime has started. With shareProcessNamespace that is not PID 1.
func firstOfContainer() int {
	line := Ancestors()
	switch {
	case OwnContainer():
		return 1
	case len(line) == 0:
		return os.Getpid()
	}
	return line[len(line)-1].PID
}
