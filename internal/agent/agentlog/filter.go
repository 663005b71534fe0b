package agentlog

import (
	"encoding/binary"
	"slices"
	"sync"
)

// filter tells in one pass that a line has none of the patterns and markers, as
// nearly every line of a build has not. It is a set of hashes of their first eight bytes.
type filter [1 << 10]uint64

const filterWidth = 8

var knownWords = sync.OnceValue(func() *filter {
	var f filter
	for _, words := range allWords() {
		h := hash([]byte(words))
		f[h/64] |= 1 << (h % 64)
	}
	return &f
})

func allWords() []string {
	words := slices.Concat(markers, failureMarkers)
	for _, p := range patterns {
		words = append(words, p.words)
	}
	return words
}

func hash(b []byte) uint64 {
	return binary.LittleEndian.Uint64(b) * 0x9e3779b97f4a7c15 >> 48
}

func (f *filter) mayMatch(line []byte) bool {
	for ; len(line) >= filterWidth; line = line[1:] {
		if h := hash(line); f[h/64]&(1<<(h%64)) != 0 {
			return true
		}
	}
	return false
}
