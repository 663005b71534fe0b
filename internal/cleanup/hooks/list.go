// Package hooks finds and runs the user's hooks: those for the cleanup, and those for the start.
package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// headLimit is how much of a file is read to tell how to run it.
const headLimit = 512

// Hook is one program to run.
type Hook struct {
	Name string
	// path is the file, which the inline command does not have.
	path string
	// interpreter is the start of the command line. A binary has none.
	interpreter []string
}

// Listing is what the settings name.
type Listing struct {
	// Hooks are in the order in which they run.
	Hooks []Hook
	// Skipped says which files are not programs, and Faults what could not be read.
	Skipped, Faults []string
}

// List finds the cleanup hooks as they are now.
func List(settings *config.Settings) Listing {
	l := listDirs("LAUNCHER_HOOKS_DIR", settings.HooksDir)
	if settings.CleanupCommand != "" {
		inline := []string{shell(), "-c", settings.CleanupCommand}
		l.Hooks = append(l.Hooks, Hook{Name: "LAUNCHER_CLEANUP_COMMAND", interpreter: inline})
	}
	return l
}

// ListStart finds the start hooks as they are now.
func ListStart(settings *config.Settings) Listing {
	return listDirs("LAUNCHER_START_HOOKS_DIR", settings.StartHooksDir)
}

func listDirs(variable, dirs string) Listing {
	var l Listing
	var seen []string
	for _, dir := range config.Dirs(dirs) {
		dir = filepath.Clean(dir)
		if slices.Contains(seen, dir) {
			continue
		}
		seen = append(seen, dir)
		entries, err := os.ReadDir(dir)
		switch {
		case errors.Is(err, syscall.ENOTDIR): // one script, mounted by subPath
			l.add(dir)
		case errors.Is(err, fs.ErrNotExist):
			if !config.IsDefaultHooksDir(dir) { // a build may be meant to create it
				l.Skipped = append(l.Skipped, fmt.Sprintf("%s (%s) does not exist", dir, variable))
			}
		case err != nil:
			l.Faults = append(l.Faults, fmt.Sprintf("cannot list %s (%s): %v", dir, variable, files.WithoutPath(err)))
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") { // a ConfigMap keeps its files in ..data
				l.add(filepath.Join(dir, entry.Name()))
			}
		}
	}
	slices.SortStableFunc(l.Hooks, func(a, b Hook) int { return strings.Compare(a.Name, b.Name) })
	return l
}

func (l *Listing) add(path string) {
	head, err := readHead(path)
	if err != nil && (!errors.Is(err, fs.ErrPermission) || unix.Access(path, unix.X_OK) != nil) {
		l.Faults = append(l.Faults, fmt.Sprintf("cannot read %s: %v", path, files.WithoutPath(err)))
		return
	}
	hook := Hook{Name: filepath.Base(path)}
	hook.path, _ = filepath.Abs(path) // so that no interpreter takes it for an option
	line, _, _ := bytes.Cut(text.Decode(head), []byte("\n"))
	shebang, isScript := strings.CutPrefix(string(line), "#!")
	shebang = strings.Join(strings.Fields(shebang), " ")
	switch {
	case err != nil || bytes.HasPrefix(head, []byte("\x7fELF")): // a binary needs no read permission
	case isScript && shebang != "":
		// As for the kernel, all that follows the program is one argument.
		hook.interpreter = strings.SplitN(shebang, " ", 2)
	case head != nil && strings.EqualFold(filepath.Ext(path), ".sh"):
		hook.interpreter = []string{shell()}
	default:
		l.Skipped = append(l.Skipped, path+` is not a program: it has no "#!" and is not named *.sh`)
		return
	}
	l.Hooks = append(l.Hooks, hook)
}

// readHead returns the start of a regular file, and nil for anything else:
// opening a FIFO would hang.
func readHead(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headLimit))
}

func shell() string {
	if path, err := proc.LookPath("sh"); err == nil {
		return path
	}
	return "/bin/sh"
}

// Missing returns the hook's interpreter, if this container lacks it.
func (h Hook) Missing() string {
	if len(h.interpreter) == 0 {
		return ""
	}
	program := h.interpreter[0]
	if filepath.Base(program) == "env" && len(h.interpreter) == 2 && isProgramName(h.interpreter[1]) {
		program = h.interpreter[1]
	}
	if _, err := proc.LookPath(program); err != nil {
		return program
	}
	return ""
}

// isProgramName reports whether the argument of env is one word, and neither an option nor a variable.
func isProgramName(argument string) bool {
	return !strings.HasPrefix(argument, "-") && !strings.ContainsAny(argument, "= ")
}
