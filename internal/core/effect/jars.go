package effect

// LoadJars copies the shared jar cache into the agent's own. Its result is event.JarsLoaded.
type LoadJars struct {
	// Bytes limits it to the most recently used jars that fit in that size.
	Bytes int64
}

// SaveJars gives the shared jar cache the jars that the agent has used. Its result is event.JarsSaved.
type SaveJars struct {
	// Skip names the jars that an earlier SaveJars has dealt with.
	Skip []string
}

func (LoadJars) isEffect() {}
func (SaveJars) isEffect() {}
