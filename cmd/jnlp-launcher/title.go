package main

import (
	"os"
	"strings"
	"unsafe"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// commandLine is the memory that ps and pkill -f read. The strings of os.Args point into it.
type commandLine []byte

// takeCommandLine replaces os.Args by a copy, so that the original can be overwritten.
// It must be called before anything else keeps one of those strings.
func takeCommandLine() commandLine {
	if len(os.Args) == 0 || os.Args[0] == "" {
		return nil
	}
	// The kernel has put the arguments one after another, each with a NUL after it.
	size := 0
	for _, arg := range os.Args {
		size += len(arg) + 1
	}
	original := unsafe.Slice(unsafe.StringData(os.Args[0]), size) //nolint:gosec // no safe call reaches that memory
	for i, arg := range os.Args {
		os.Args[i] = strings.Clone(arg)
	}
	return original
}

// show overwrites the command line with some words, as far as they fit.
func (c commandLine) show(words ...string) {
	if len(c) == 0 {
		return
	}
	clear(c)
	copy(c[:len(c)-1], strings.Join(words, "\x00"))
}

// showAgent hides the arguments, because the Jenkins chart passes the secret as one.
// It also hides the word "launcher": builds often run pkill -f launcher, which is meant for Gradle's daemon.
func (c commandLine) showAgent() {
	c.show(proc.InitName)
}

func (c commandLine) showSidecar() {
	c.show(proc.InitName, proc.SidecarWord)
}
