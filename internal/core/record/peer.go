package record

// Peer is a launcher as its file shows it.
type Peer struct {
	Role Role
	// ID names the file. Its second half changes if a build removes the file and the launcher makes it again.
	ID    string
	Alive bool
	// Readable is false if the Record is lost or damaged. The Record is then empty.
	Readable bool
	Record
}

// LiveAgent reports whether p is an agent whose launcher still runs.
func (p Peer) LiveAgent() bool {
	return p.Role == Agent && p.Alive
}

// MayBeBuilding reports whether p is a working agent that has been connected.
func (p Peer) MayBeBuilding() bool {
	return p.Role == Agent && p.Working() && (p.Link == Connected || p.Link == Reconnecting)
}

// Working reports whether p is alive and has not begun its shutdown.
func (p Peer) Working() bool {
	return p.Alive && p.Phase == Running
}

// SameLauncher reports whether two IDs belong to one launcher.
func SameLauncher(a, b string) bool {
	return len(a) == len(b) && a[:len(a)/2] == b[:len(b)/2]
}
