package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Usage is what a process holds now, and the CPU that it has used.
type Usage struct {
	// PrivateKiB is the anonymous part of ResidentKiB. The rest is the binary, which a node's pods share.
	ResidentKiB, PrivateKiB, PeakKiB int
	Descriptors                      int
	CPU                              time.Duration
}

// UsageOf reads /proc. What cannot be read is 0.
func UsageOf(pid int) Usage {
	dir := fmt.Sprint("/proc/", pid)
	number := func(file, key string) int {
		content, _ := os.ReadFile(dir + file)
		digits := regexp.MustCompile(`(?m)^` + key + `:\s+\d+`).Find(content)
		n, _ := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(digits), key+":")))
		return n
	}
	descriptors, _ := os.ReadDir(dir + "/fd")
	u := Usage{
		ResidentKiB: number("/smaps_rollup", "Rss"), PrivateKiB: number("/smaps_rollup", "Anonymous"), PeakKiB: number("/status", "VmHWM"),
		Descriptors: len(descriptors),
	}
	threads, _ := filepath.Glob(dir + "/task/*/schedstat")
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		nanoseconds, _, _ := strings.Cut(string(stat), " ")
		used, _ := time.ParseDuration(nanoseconds + "ns")
		u.CPU += used
	}
	return u
}

// Median returns the middle one of some measurements.
func Median(all []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(all))[len(all)/2]
}
