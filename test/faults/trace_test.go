package faults_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// What is counted besides edits and faults.
const (
	codesGranted   = "codes granted"
	takeOvers      = "codes taken over"
	redirects      = "redirects checked"
	keepsakeVisits = "visits to links that nobody edits"
)

// trace is all that happened in a round, in order.
type trace struct {
	start time.Time

	mu     sync.Mutex
	lines  []string
	byKind map[string]int
}

func (t *trace) count(kind string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byKind[kind]++
}

func (t *trace) counts() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.byKind)
}

func (t *trace) note(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, fmt.Sprintf("%7.3fs ", time.Since(t.start).Seconds())+fmt.Sprintf(format, args...))
}

// happened counts and notes.
func (t *trace) happened(kind, subject string) {
	t.count(kind)
	t.note("%s: %s", kind, subject)
}

// breach is a broken promise.
type breach struct {
	promise, detail string
	// about are words that pick the telling lines from the trace.
	about []string
}

func (w *world) failOn(breaches []breach) {
	GinkgoHelper()
	if len(breaches) == 0 {
		return
	}
	w.trace.mu.Lock()
	lines := slices.Clone(w.trace.lines)
	w.trace.mu.Unlock()
	file, err := os.CreateTemp("", fmt.Sprintf("shortlink-seed-%d-*.trace", w.seed))
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	Expect(err).NotTo(HaveOccurred())

	byPromise := map[string]int{}
	for _, b := range breaches {
		byPromise[b.promise]++
	}
	first := breaches[0]
	lines = slices.DeleteFunc(lines, func(line string) bool {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" []=:", r) })
		return !slices.ContainsFunc(first.about, func(word string) bool { return slices.Contains(words, word) })
	})
	Fail(fmt.Sprintf("seed %d broke %v. The first:\n\n%s: %s\n\n%s\n\nThe whole trace is in %s. To play this seed again: make soak SEED=%[1]d",
		w.seed, byPromise, first.promise, first.detail, strings.Join(lines[:min(len(lines), 80)], "\n"), file.Name()))
}
