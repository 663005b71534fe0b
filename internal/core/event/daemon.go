package event

// DaemonInspected describes the Docker daemon below this sidecar.
type DaemonInspected struct {
	// Known is false if the daemon has not answered. The other fields are then of no use.
	Known bool
	// MakesCgroups is set if the daemon makes its containers' cgroups itself, with the cgroupfs driver.
	MakesCgroups bool
	MTU          MTU
}

// MTU has the largest packets of a daemon's default bridge and of the pod's network. One that is not known is 0.
type MTU struct {
	Bridge, Pod int
}

// Mismatched reports whether the daemon's containers send packets that the pod's network cannot carry.
func (m MTU) Mismatched() bool {
	return m.Pod > 0 && m.Bridge > m.Pod
}

// CgroupTree is the cgroup of one Docker container with all cgroups below it, in every hierarchy.
type CgroupTree struct {
	// Path is relative to a hierarchy's root, as in docker/ID.
	Path string
	// Inode tells the tree from an earlier one of a container that has been started again.
	Inode uint64
}

// CgroupsListed has the node's trees that are proven to have no process.
type CgroupsListed struct {
	Empty []CgroupTree
}

// CgroupsRemoved says how many trees are gone, and how many cgroups they had.
type CgroupsRemoved struct {
	Trees, Cgroups int
	// Failure is why a cgroup could not be removed. It is empty if all could.
	Failure string
}

func (DaemonInspected) isEvent() {}
func (CgroupsListed) isEvent()   {}
func (CgroupsRemoved) isEvent()  {}
