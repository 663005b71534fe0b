package event

// JarsLoaded is the result of effect.LoadJars.
type JarsLoaded struct {
	Copied int
	Bytes  int64
	// Refused counts the files that are not what their names say.
	Refused int
	// Problem is set if one of the two caches cannot be used at all.
	Problem string
}

// JarsSaved is the result of effect.SaveJars.
type JarsSaved struct {
	// Names has each jar that was dealt with, whatever came of that.
	Names []string
	Added int
	// Problem is the first error, if there was one.
	Problem string
}

func (JarsLoaded) isEvent() {}
func (JarsSaved) isEvent()  {}
