//go:build amd64 || arm64

package signals

// filterAddress returns the address of the filter, which is written in assembly.
func filterAddress() uintptr
