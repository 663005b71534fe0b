package kind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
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
	return files.Rewrite(path, edited)
}

// without returns a kubeconfig without the entries of these names, or nil if it has none.
func without(path string, names []string) ([]byte, error) {
	data, err := files.Read(path, kubeconfigLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return withoutEntries(data, names)
}
