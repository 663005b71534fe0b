package launcher

import "time"

const housekeepingInterval = 5 * time.Second

// keepHouse writes the state file again if a build has wiped it, for as long as the process lives.
func (l *launcher) keepHouse(join func() error) {
	for range time.Tick(housekeepingInterval) {
		_ = join() // the first attempt has told of any failure
	}
}
