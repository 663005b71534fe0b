package proc

import (
	"cmp"
	"regexp"
	"slices"
)

// Kubelet returns this pod's UID and this container's name, as far as the paths
// of the kubelet's mounts tell them. That needs no token and no variable.
func Kubelet(mounts []Mount) (podUID, container string) {
	kubeletPath := regexp.MustCompile(`(?:^|/)pods/([0-9a-fA-F-]{32,36})/(?:containers/([^/]+)/)?`)
	var surest string
	for _, m := range slices.Backward(mounts) { // a later mount covers an earlier one
		found := kubeletPath.FindStringSubmatch(m.Root)
		if found == nil || kubeletPath.MatchString(m.Point) { // a hostPath of the kubelet's directory shows other pods' mounts
			continue
		}
		if m.Point == "/etc/hosts" || m.Point == "/dev/termination-log" {
			surest = cmp.Or(surest, found[1])
		}
		podUID, container = cmp.Or(podUID, found[1]), cmp.Or(container, found[2])
	}
	return cmp.Or(surest, podUID), container
}
