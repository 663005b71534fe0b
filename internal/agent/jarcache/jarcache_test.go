package jarcache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// put writes a file with a size and an age. It is sparse after its content.
func put(t *testing.T, path, content string, size int64, age time.Duration) {
	t.Helper()
	at := time.Now().Add(-age)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600),
		os.Truncate(path, size), os.Chtimes(path, at, at))
	if err != nil {
		t.Fatal(err)
	}
}

// putJar writes a jar under its right name, as the agent does.
func putJar(t *testing.T, dir, content string) {
	t.Helper()
	sum := sha256.Sum256([]byte(content))
	put(t, filepath.Join(dir, jarName(sum[:])), content, int64(len(content)), 0)
}

func TestTwentyAgentsFillItAtOnce(t *testing.T) {
	t.Parallel()
	const agents, common = 20, 10
	shared := t.TempDir()
	var all sync.WaitGroup
	for agent := range agents {
		caches := Caches{Own: t.TempDir(), Shared: shared}
		putJar(t, caches.Own, fmt.Sprint("only for ", agent))
		for jar := range common {
			putJar(t, caches.Own, fmt.Sprint("common ", jar))
		}
		all.Go(func() {
			loaded := caches.Load(t.Context(), sizeLimit)
			saved := caches.Save(t.Context(), nil)
			if loaded.Refused > 0 || loaded.Problem != "" || saved.Problem != "" || len(saved.Names) != common+1 {
				t.Errorf("agent %d: %+v, %+v", agent, loaded, saved)
			}
		})
	}
	all.Wait()
	loaded := Caches{Own: t.TempDir(), Shared: shared}.Load(t.Context(), sizeLimit)
	left, _ := filepath.Glob(shared + "/*/*")
	if loaded.Copied != agents+common || len(left) != agents+common {
		t.Errorf("the next agent gets %+v of %d files", loaded, len(left))
	}
}

func TestItKeepsTheMostRecentlyUsed(t *testing.T) {
	t.Parallel()
	caches := Caches{Own: t.TempDir(), Shared: t.TempDir()}
	jar := func(folder string) string { return fmt.Sprintf("%s/%030d.jar", folder, 0) }
	files := []struct {
		name string
		size int64
		age  time.Duration
		kept bool
	}{
		{jar("01"), 100 << 20, time.Minute, true},
		{jar("02"), 150 << 20, time.Hour, true},
		{jar("03"), 10 << 20, 2 * time.Hour, false},
		{jar("04"), 100 << 20, -1000 * time.Hour, false},
		{jar("05"), 1 << 30, 0, false},
		{"06/.new-written-now", 1, 0, true},
		{"06/.new-left-behind", 1, 2 * time.Hour, false},
		{"06/not-ours", 1 << 30, 2 * time.Hour, true},
	}
	for _, file := range files {
		put(t, filepath.Join(caches.Shared, file.name), "", file.size, file.age)
	}
	putJar(t, caches.Own, "new")
	if saved := caches.Save(t.Context(), nil); saved.Added != 1 {
		t.Fatalf("got %+v", saved)
	}
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(caches.Shared, file.name)); (err == nil) != file.kept {
			t.Errorf("%+v: %v", file, err)
		}
	}
}

func TestALoadTakesTheMostRecentlyUsedThatFit(t *testing.T) {
	t.Parallel()
	caches := Caches{Own: t.TempDir(), Shared: t.TempDir()}
	for age, content := range []string{"newest", "middle", "oldest"} {
		sum := sha256.Sum256([]byte(content))
		put(t, filepath.Join(caches.Shared, jarName(sum[:])), content, 6, time.Duration(age)*time.Hour)
	}
	first := caches.Load(t.Context(), 11)
	sum := sha256.Sum256([]byte("newest"))
	if _, err := os.Stat(filepath.Join(caches.Own, jarName(sum[:]))); first.Copied != 1 || err != nil {
		t.Errorf("the first load gives %+v, and %v", first, err)
	}
	if rest := caches.Load(t.Context(), sizeLimit); rest.Copied != 2 {
		t.Errorf("the second load gives %+v", rest)
	}
}

func TestPlantedFilesEndALoadUntilTheyAreRemoved(t *testing.T) {
	t.Parallel()
	caches := Caches{Own: t.TempDir(), Shared: t.TempDir()}
	putJar(t, caches.Shared, "real")
	for folder := range 10 {
		put(t, fmt.Sprintf("%s/%02d/%030d.jar", caches.Shared, folder, 0), "planted", 7, -time.Minute)
	}
	if first := caches.Load(t.Context(), sizeLimit); first.Refused != 8 || first.Copied != 0 {
		t.Errorf("the first load gives %+v", first)
	}
	if second := caches.Load(t.Context(), sizeLimit); second.Refused != 2 || second.Copied != 1 {
		t.Errorf("the second load gives %+v", second)
	}
}

func TestTheAgentsOwnCacheIsNotShared(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if loaded := (Caches{Own: dir + "/.", Shared: dir}).Load(t.Context(), sizeLimit); loaded.Problem == "" {
		t.Errorf("got %+v", loaded)
	}
}
