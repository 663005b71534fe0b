package server_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/server"
)

// outcome is an answer's status, and how long it took on the test's clock.
type outcome struct {
	status int
	took   time.Duration
}

// sendAtOnce sends requests of the given sizes, in order, to a handler that works on each for a time.
func sendAtOnce(work time.Duration, sizes ...int) []outcome {
	handler := server.Limit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(work):
		case <-r.Context().Done():
		}
	}), slog.New(slog.DiscardHandler))

	outcomes := make([]outcome, len(sizes))
	var sending sync.WaitGroup
	for i, size := range sizes {
		sending.Go(func() {
			began, answer := time.Now(), httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat(" ", size))))
			outcomes[i] = outcome{answer.Code, time.Since(began)}
		})
		synctest.Wait()
	}
	sending.Wait()
	return outcomes
}

func TestTheLastOfManyRequests(t *testing.T) {
	const (
		usual, large = server.LargeRequestBytes, server.MaxRequestBytes
		ms           = time.Millisecond
	)
	for name, c := range map[string]struct {
		work  time.Duration
		sizes []int
		want  outcome
	}{
		"too large":                 {ms, []int{large + 1}, outcome{http.StatusRequestEntityTooLarge, 0}},
		"large":                     {ms, []int{large}, outcome{http.StatusOK, ms}},
		"large behind a large one":  {ms, []int{large, usual + 1}, outcome{http.StatusServiceUnavailable, 0}},
		"usual behind large ones":   {ms, []int{large, large, large, usual}, outcome{http.StatusOK, ms}},
		"in a burst":                {10 * ms, make([]int, 50*server.Workers), outcome{http.StatusOK, 500 * ms}},
		"behind a full queue":       {ms, make([]int, server.Workers+server.MaxWaiting+1), outcome{http.StatusServiceUnavailable, 0}},
		"behind slow ones":          {time.Hour, make([]int, server.Workers+1), outcome{http.StatusServiceUnavailable, 1500 * ms}},
		"work that no one waits on": {time.Hour, []int{usual}, outcome{http.StatusOK, 2 * time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if got := sendAtOnce(c.work, c.sizes...)[len(c.sizes)-1]; got != c.want {
					t.Errorf("got %v, want %v", got, c.want)
				}
			})
		})
	}
}
