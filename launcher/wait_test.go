package launcher

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkThatHangsIsLeftBehind(t *testing.T) {
	t.Parallel()
	release := make(chan int)
	defer close(release)
	if withTimeout(time.Nanosecond, func() int { return 1 + <-release }) != 0 || withTimeout(time.Hour, func() int { return 1 }) != 1 {
		t.Error("the wrong result")
	}
}

func TestExtendCountsFromTheEndOfItsParent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		parent, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ctx, stop := extend(parent, time.Second)
		defer stop()
		if <-ctx.Done(); time.Since(began) != 61*time.Second {
			t.Errorf("it ended after %s", time.Since(began))
		}
	})
}
