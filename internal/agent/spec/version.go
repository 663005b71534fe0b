package spec

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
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
	return Version(manifestAt(path)["Version"])
}

func isAgentJar(path string) bool {
	return manifestAt(path)["Main-Class"] == mainClass
}

// releaseForJar returns the oldest Java that can load the agent in a jar, or 0 if that is not known.
func releaseForJar(path string) int {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return 0
	}
	defer jar.Close()
	class, _ := fs.ReadFile(jar, strings.ReplaceAll(mainClass, ".", "/")+".class") // another jar has none
	const majorAt = 6
	if len(class) < majorAt+2 {
		return 0
	}
	const majorBeforeJava1 = 44
	return int(binary.BigEndian.Uint16(class[majorAt:])) - majorBeforeJava1
}

func manifestAt(path string) map[string]string {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	defer jar.Close()
	return manifest(&jar.Reader)
}

func manifest(jar *zip.Reader) map[string]string {
	i := slices.IndexFunc(jar.File, func(f *zip.File) bool { return f.Name == "META-INF/MANIFEST.MF" })
	if i < 0 {
		return nil
	}
	file, err := jar.File[i].Open()
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	attributes := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		attributes[name] = cmp.Or(attributes[name], strings.TrimSpace(value))
	}
	return attributes
}

// CheckJar returns the version of an agent.jar that is whole.
func CheckJar(data []byte) (Version, error) {
	const unpackedLimit = 256 << 20
	jar, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	attributes := manifest(jar)
	if attributes["Main-Class"] != mainClass {
		return "", errors.New("its main class is not hudson.remoting.Launcher")
	}
	left := int64(unpackedLimit)
	for _, entry := range jar.File {
		content, err := entry.Open()
		if err != nil {
			return "", err
		}
		n, err := io.CopyN(io.Discard, content, left) // reading to the end checks the CRC
		left -= n
		if !errors.Is(err, io.EOF) {
			return "", cmp.Or(err, errors.New("it unpacks to more than 256 MiB"))
		}
	}
	return Version(attributes["Version"]), nil
}
