package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	kubeconfigLimit = 4 << 20
	lockTimeout     = 2 * time.Second
)

// Forget takes clusters out of the files in KUBECONFIG, or else out of ~/.kube/config, as kind delete does.
func Forget(ctx context.Context, env config.Env, clusters []string) (errs []error) {
	paths := slices.DeleteFunc(filepath.SplitList(env.Get("KUBECONFIG")), func(path string) bool { return path == "" })
	if len(paths) == 0 {
		paths = []string{filepath.Join(env.Get("HOME"), ".kube", "config")}
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, "kind-"+cluster)
	}
	for _, path := range paths {
		if err := forgetIn(ctx, path, names); err != nil {
			errs = append(errs, fmt.Errorf("cannot take %s out of %s: %w", Describe(clusters), path, err))
		}
	}
	return errs
}

func forgetIn(ctx context.Context, path string, names []string) error {
	// The first look needs no lock: a file without these clusters may well be read-only.
	if edited, err := without(path, names); edited == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := path + ".lock" // as for kind and kubectl
	err := retry.Until(ctx, pauses(), func() error {
		file, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL, 0)
		if err != nil {
			return err
		}
		return file.Close()
	})
	if err != nil {
		return err
	}
	defer os.Remove(lock)
	edited, err := without(path, names)
	if edited == nil {
		return err
	}
	return os.WriteFile(path, edited, 0o600) // in place, which keeps its owner, its mode and any link to it
}

// without returns a kubeconfig without the entries of these names, or nil if it has none. Comments and order stay.
func without(path string, names []string) ([]byte, error) {
	data, err := files.Read(path, kubeconfigLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text.Decode(data), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	root, changed := document.Content[0], false
	for _, list := range []string{"clusters", "contexts", "users"} {
		entries := field(root, list)
		before := len(entries.Content)
		entries.Content = slices.DeleteFunc(entries.Content, func(entry *yaml.Node) bool { return slices.Contains(names, field(entry, "name").Value) })
		changed = changed || len(entries.Content) < before
	}
	if current := field(root, "current-context"); slices.Contains(names, current.Value) {
		current.Value, current.Style, changed = "", yaml.DoubleQuotedStyle, true
	}
	if !changed {
		return nil, nil
	}
	var edited bytes.Buffer
	encoder := yaml.NewEncoder(&edited)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent() // as kubectl writes it
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return nil, err
	}
	return edited.Bytes(), nil
}

// field returns a mapping's value for a key, or an empty node.
func field(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}
