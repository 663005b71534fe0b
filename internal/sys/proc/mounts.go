package proc

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Mounts returns this process's mounts, or none without /proc.
func Mounts() []*mountinfo.Info {
	file, err := os.Open("/proc/self/mountinfo")
	if err != nil {
		return nil
	}
	defer file.Close()
	mounts, _ := mountinfo.GetMountsFromReader(file, nil)
	return mounts
}

// Kubelet returns this pod's UID and this container's name, as far as the paths
// of the kubelet's mounts tell them. That needs no token and no variable.
func Kubelet(mounts []*mountinfo.Info) (podUID, container string) {
	kubeletPath := regexp.MustCompile(`(?:^|/)pods/([0-9a-fA-F-]{32,36})/(?:containers/([^/]+)/)?`)
	var surest string
	for _, m := range slices.Backward(mounts) { // a later mount covers an earlier one
		found := kubeletPath.FindStringSubmatch(m.Root)
		// A hostPath of the kubelet's directory shows other pods' mounts.
		if found == nil || kubeletPath.MatchString(m.Mountpoint) {
			continue
		}
		if m.Mountpoint == "/etc/hosts" || m.Mountpoint == "/dev/termination-log" {
			surest = cmp.Or(surest, found[1])
		}
		podUID = cmp.Or(podUID, found[1])
		container = cmp.Or(container, found[2])
	}
	return cmp.Or(surest, podUID), container
}

// OnVolume reports whether a path is below any mount but the root.
func OnVolume(path string, mounts []*mountinfo.Info) bool {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	holdsPath := func(m *mountinfo.Info) bool { return strings.HasPrefix(path+"/", m.Mountpoint+"/") }
	return slices.ContainsFunc(mounts, holdsPath)
}
