package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/server"
)

// denseReview returns a request of nearly the given size. Its pod consists of tiny objects, which take the most memory.
func denseReview(size int) string {
	const (
		review = `{"request": {"operation": "CREATE", "kind": {"kind": "Pod"}, "object": %s}}`
		entry  = `{"name":"a"},`
	)
	entries := strings.Repeat(entry, (size-len(review)-len(agentPod))/len(entry))
	return fmt.Sprintf(review, strings.Replace(agentPod, `"env": [`, `"env": [`+entries, 1))
}

// BenchmarkFlood sends 40 requests at once of each size at which a limit sets in, and of 1 MB.
func BenchmarkFlood(b *testing.B) {
	w := start(b)
	go func() {
		for w.log.Scan() { // or the webhook would wait for its log to be read
			continue
		}
	}()
	for b.Loop() {
		var sending sync.WaitGroup
		for _, size := range []int{server.LargeRequestBytes, server.MaxRequestBytes, 1_000_000} {
			body := denseReview(size)
			for range 40 {
				sending.Go(func() {
					response, err := w.client.Post(w.url, "application/json", strings.NewReader(body))
					if err != nil {
						b.Error(err)
						return
					}
					defer response.Body.Close()
					_, _ = io.Copy(io.Discard, response.Body)
				})
			}
		}
		sending.Wait()
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.process.Process.Pid))
	check(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	check(b, err)
	b.ReportMetric(peak/1024, "peak-MiB")
}
