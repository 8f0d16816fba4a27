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

// These events are counted, in addition to edits and faults.
const (
	codesGranted    = "codes granted"
	takeOvers       = "codes taken over"
	redirects       = "redirects checked"
	untouchedVisits = "visits to links that nobody edits"

	claimedAgain      = "codes claimed again after a release"
	refusedBySelector = "links that had a code and were refused by a selector"
	transferredCodes  = "codes transferred"
	killedTransfers   = "transfers killed and run again"
	plainLists        = "streaming lists refused"
	lostGrants        = "grants lost with etcd"
	rewindsNoticed    = "rewinds that a program counted"
)

// effects must be seen in even the shortest run. They show that the edits and faults have reached the programs.
var effects = []string{takeOvers, redirects, untouchedVisits, claimedAgain, refusedBySelector, plainLists, lostGrants, rewindsNoticed, transferredCodes, killedTransfers}

// trace is a log of everything that happened in a round, with a count of each kind of event.
type trace struct {
	start time.Time

	mu     sync.Mutex
	lines  []string
	byKind map[string]int
}

func (t *trace) count(kind string) { t.add(kind, 1) }

func (t *trace) add(kind string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byKind[kind] += n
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

// happened counts an event and adds it to the log.
func (t *trace) happened(kind, subject string) {
	t.count(kind)
	t.note("%s: %s", kind, subject)
}

// violation is one case of a broken promise.
type violation struct {
	promise, detail string
	// about lists the codes and names involved. The failure message shows the lines of the trace that
	// mention them.
	about []string
}

func (w *world) failOn(violations []violation) {
	GinkgoHelper()
	if len(violations) == 0 {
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
	for _, b := range violations {
		byPromise[b.promise]++
	}
	first := violations[0]
	lines = slices.DeleteFunc(lines, func(line string) bool {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" []=:", r) })
		return !slices.ContainsFunc(first.about, func(word string) bool { return slices.Contains(words, word) })
	})
	Fail(fmt.Sprintf("seed %d broke %v. The first:\n\n%s: %s\n\n%s\n\nThe whole trace is in %s. To play this seed again: make soak SEED=%[1]d",
		w.seed, byPromise, first.promise, first.detail, strings.Join(lines[:min(len(lines), 80)], "\n"), file.Name()))
}
