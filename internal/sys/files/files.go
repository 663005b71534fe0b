// Package files reads files whose size and kind are not to be trusted.
package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Read reads a file that may hold at most limit bytes. Its errors leave
// the path to the caller, who knows which setting named it.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, WithoutPath(err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than %d bytes", limit)
	}
	return data, nil
}

// WithoutPath drops the operation and the path from a file error.
func WithoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}

// Replace writes a file that appears whole or not at all.
func Replace(path string, content io.Reader, mode fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, content)
	err = cmp.Or(err, temp.Chmod(mode), temp.Close())
	if err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// Rewrite changes a text file in place, which keeps its owner, its mode, and any link or mount.
// It never makes the file shorter before the new text is in it. After an error, the file has its old text.
func Rewrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	// Empty lines claim any further space first. They also cover the rest of an old text that is longer.
	padding := func(n int) []byte { return bytes.Repeat([]byte{'\n'}, max(n, 0)) }
	if _, err := file.WriteAt(padding(len(content)-len(old)), int64(len(old))); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	if _, err := file.WriteAt(slices.Concat(content, padding(len(old)-len(content))), 0); err != nil {
		_, restoreErr := file.WriteAt(old, 0)
		return errors.Join(err, restoreErr, file.Truncate(int64(len(old))))
	}
	return file.Truncate(int64(len(content)))
}
