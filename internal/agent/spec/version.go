package spec

import (
	"archive/zip"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Version is a version of remoting, such as "4.13.3" or "3355.v388858a_47b_33".
// The empty one is unknown, and taken to be recent.
type Version string

const (
	firstWithName             Version = "3176" // -name and -url on java -jar
	firstWithNoReconnectAfter Version = "3241"
)

// Before reports whether v is known to be older than other.
func (v Version) Before(other Version) bool {
	mine := v.numbers()
	return len(mine) > 0 && slices.Compare(mine, other.numbers()) < 0
}

func (v Version) numbers() []int {
	var numbers []int
	release, _, _ := strings.Cut(string(v), "-")
	for part := range strings.SplitSeq(release, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// jarVersion reads the version from a jar's manifest. Whether a file with no
// such manifest is of any use is for Java to say.
func jarVersion(path string) Version {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return ""
	}
	defer jar.Close()
	i := slices.IndexFunc(jar.File, func(f *zip.File) bool { return f.Name == "META-INF/MANIFEST.MF" })
	if i < 0 {
		return ""
	}
	file, err := jar.File[i].Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	manifest, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	for line := range strings.Lines(string(manifest)) {
		if version, ok := strings.CutPrefix(line, "Version:"); ok {
			return Version(strings.TrimSpace(version))
		}
	}
	return ""
}
