//go:build !amd64 && !arm64

package signals

// filterAddress returns 0, because this architecture has no filter.
func filterAddress() uintptr {
	return 0
}
