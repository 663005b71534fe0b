package proc

import "os"

const launcherName = "jnlp-launcher"

// MarkLauncher names this process so that others can tell it for a launcher,
// whatever its file is called and whoever they run as.
func MarkLauncher() {
	_ = os.WriteFile("/proc/self/comm", []byte(launcherName), 0) // without /proc nobody looks
}

// InitIsLauncher reports whether a launcher is PID 1 here.
func InitIsLauncher() bool {
	first, _ := Find(1)
	return first.Name == launcherName
}

// Launched returns the processes that run under a launcher: the whole container
// if its PID 1 is one, and otherwise this process's descendants.
func Launched() []Process {
	switch {
	case !Ours():
		return nil
	case InitIsLauncher():
		return All()
	}
	return Descendants(os.Getpid())
}
