package spec

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/memfile"
)

// Command is the agent's part of Java's command line.
type Command struct {
	// Args follow the JVM's options.
	Args []string

	files []memfile.File // what Args refer to; they live until Close, or as long as the Command
}

// Command writes the options as this jar takes them. Each sensitive
// value becomes an "@file" in memory.
func (a *Agent) Command() (*Command, error) {
	version := a.Java.JarVersion()
	c := &Command{Args: []string{"-jar", a.Java.Jar.Value}}
	legacy := version.Before(firstWithName) && a.Mode != Deprecated
	classPath := a.Java.ClassPath
	switch {
	case legacy:
		c.Args = []string{"-cp", cmp.Or(classPath, a.Java.Jar.Value), legacyMainClass, optHeadless}
	case classPath != "":
		c.Args = []string{"-cp", classPath, mainClass}
	}
	var secret, name []string
	for _, o := range a.options {
		if sensitive(o.name) {
			reference, err := c.inFile(o.name, []byte(o.value))
			if err != nil {
				return nil, err
			}
			o.value = reference
		}
		switch {
		case o.name == optCert: // they follow, all in one argument
		case o.name == optNoReconnectAfter && a.IgnoresReconnectLimit(): // the launcher's own clock takes over
		case !legacy:
			c.Args = append(c.Args, o.args()...)
		case o.name == optSecret:
			secret = []string{o.value}
		case o.name == optName:
			name = []string{o.value}
		case o.name == optNoReconnect:
			c.Args = append(c.Args, "-noreconnect")
		case o.name == optNoCertCheck:
			c.Args = append(c.Args, "-disableHttpsCertValidation")
		case o.name != optHeadless:
			c.Args = append(c.Args, o.args()...)
		}
	}
	if len(a.Certificates) > 0 && a.mayUseHTTPS() {
		if err := c.addCertificates(a.Certificates); err != nil {
			return nil, err
		}
	}
	c.Args = slices.Concat(c.Args, secret, name)
	return c, nil
}

// IgnoresReconnectLimit reports whether the agent has -noReconnectAfter, and its jar is too old for that.
func (a *Agent) IgnoresReconnectLimit() bool {
	return a.options.has(optNoReconnectAfter) && a.Java.JarVersion().Before(firstWithNoReconnectAfter)
}

// inFile puts data in a file in memory, and returns the "@file" that refers to it. After an error, c is closed.
func (c *Command) inFile(name string, data []byte) (string, error) {
	file, err := memfile.New(name, data)
	if err != nil {
		c.Close()
		return "", err
	}
	c.files = append(c.files, file)
	return "@" + file.Path, nil
}

// addCertificates adds one argument for all certificates. In base64 they would match a build's pkill -f by chance.
// Each has a file of its own, since the agent reads only the first one of a file.
func (c *Command) addCertificates(certificates [][]byte) error {
	var lines []byte
	for _, der := range certificates {
		reference, err := c.inFile("certificate", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
		if err != nil {
			return err
		}
		// With -jnlpUrl the agent parses these options again. The space keeps it from reading arguments from the file.
		lines = fmt.Appendf(lines, "%s\n %s\n", optCert, reference)
	}
	reference, err := c.inFile("certificates", lines)
	c.Args = append(c.Args, reference)
	return err
}

func (o option) args() []string {
	switch {
	case o.verbatim != nil:
		return o.verbatim
	case formOf(o.name) == flag:
		return []string{o.name}
	case strings.HasPrefix(o.value, "@") && !sensitive(o.name):
		return []string{o.name + "=" + o.value} // or the agent would read a file
	default:
		return []string{o.name, o.value}
	}
}

// Close releases the files that Args refer to.
func (c *Command) Close() {
	for _, file := range c.files {
		_ = file.Close() // it is in memory, so nothing can be lost
	}
}
