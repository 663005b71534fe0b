// Package archive makes a class data archive that speeds up the JVM's start, and
// decides whether it may be used.
package archive

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// The archive and its stamp lie beside the jar, as agent.jar.jsa and agent.jar.jsa.stamp.
func paths(java spec.Java) (archive, stamp string) {
	jar, _ := filepath.Abs(java.Jar.Value)
	return jar + ".jsa", jar + ".jsa.stamp"
}

// Options returns the JVM's options for a faster start: the compilers' tuning, and the archive where warm has run.
// If there is an archive that must not be used, it says why.
//
// The JVM's own checks are not enough: it crashes on a truncated archive, and
// with one that it rejects it starts more slowly than with none.
func Options(java spec.Java) (options []string, whyNot string) {
	tuning := compilerOptions(java, cpuLimit())
	archive, stampFile := paths(java)
	stamp, err := files.Read(stampFile, 16<<10)
	if err != nil {
		return tuning, ""
	}
	rest := string(stamp)
	for _, part := range fingerprint(java, archive) {
		var same bool
		rest, same = strings.CutPrefix(rest, part.line())
		if !same {
			return tuning, part.name + " has changed since jnlp-launcher warm ran"
		}
	}
	if why := ruledOut(java, availableMemory); why != "" {
		return tuning, why
	}
	return append([]string{"-XX:SharedArchiveFile=" + archive}, tuning...), ""
}

func writeStamp(java spec.Java) error {
	archive, stampFile := paths(java)
	var stamp string
	for _, part := range fingerprint(java, archive) {
		stamp += part.line()
	}
	return errors.Join(os.WriteFile(stampFile, []byte(stamp), 0o644), os.Chmod(stampFile, 0o644)) // past the umask
}

// part is one line of a stamp. Its value is worked out only when it is needed.
type part struct {
	name  string
	value func() string
}

func (p part) line() string {
	return p.name + ": " + p.value() + "\n"
}

// fingerprint identifies all that an archive depends on.
func fingerprint(java spec.Java, archive string) []part {
	return []part{
		{"Java", func() string {
			home := java.Home()
			return fmt.Sprint(home, " ", checksum(home+"/release"), " ",
				size(home+"/lib/modules"), " ", size(home+"/lib/server/libjvm.so"))
		}},
		{"the jar", func() string {
			var modified int64 // the JVM compares it, and the path
			if info, err := os.Stat(java.Jar.Value); err == nil {
				modified = info.ModTime().Unix()
			}
			return fmt.Sprint(strings.TrimSuffix(archive, ".jsa"), " ", modified, " ", checksum(java.Jar.Value))
		}},
		{"the archive", func() string { return checksum(archive) }},
	}
}

func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

// checksum returns a file's size, and a sum of each half: that is the form which the stamps in images have.
func checksum(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	whole := size(path)
	first := crc32.NewIEEE()
	second := crc32.NewIEEE()
	// After an error the sums differ.
	_, _ = io.CopyN(first, file, whole/2)
	_, _ = io.Copy(second, file)
	return fmt.Sprintf("%d[%08x %08x]", whole, first.Sum32(), second.Sum32())
}
