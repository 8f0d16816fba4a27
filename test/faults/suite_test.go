// Package faults_test runs the real reconcilers and index against a real API server while users
// edit links and things go wrong, and then holds every revision of every object to the promises.
//
// A seed fixes what the users and the faults set out to do. How those interleave is up to the
// scheduler, so a seed makes a failure likely again, and its trace tells what happened.
package faults_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestFaults(t *testing.T) {
	// The trace says more than thousands of logged retries would.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	harness.RunSuite(t, "Faults")
}

// codesPerRound keeps a round's objects few enough that a crashed replica is soon back.
const codesPerRound = 7000

func setting(name string, unset int) int {
	GinkgoHelper()
	text := os.Getenv(name)
	if text == "" {
		return unset
	}
	n, err := strconv.Atoi(text)
	Expect(err).NotTo(HaveOccurred(), "%s must be a number", name)
	return n
}

var _ = It("keeps its promises through faults, and then settles", func(ctx context.Context) {
	seed, wanted := setting("SHORTLINK_SEED", 1), setting("SHORTLINK_CODES", 400)
	totals := map[string]int{}
	for ; totals[codesGranted] < wanted; seed++ {
		counts := playRound(ctx, uint64(seed), min(codesPerRound, wanted-totals[codesGranted]))
		for what, n := range counts {
			totals[what] += n
		}
		GinkgoWriter.Printf("seed %d: %d codes, no promise broken\n", seed, counts[codesGranted])
	}
	for _, what := range slices.Sorted(maps.Keys(totals)) {
		GinkgoWriter.Printf("%8d %s\n", totals[what], what)
	}

	By("having met everything that it is meant to")
	meant := slices.Concat(slices.Collect(maps.Keys(edits)), commonMishaps, []string{takeOvers, redirects, keepsakeVisits})
	if wanted > 3*codesPerRound {
		for _, write := range writes {
			meant = append(meant, "crash before "+write, "crash after "+write)
		}
	}
	for _, what := range meant {
		Expect(totals).To(HaveKey(what))
	}
})

// playRound returns how often each thing happened.
func playRound(ctx context.Context, seed uint64, codes int) map[string]int {
	w := newWorld(ctx, seed)
	defer w.close()

	By(fmt.Sprintf("seed %d: editing and visiting links while things go wrong", seed))
	w.play(ctx, codes)

	By("healing, and waiting until all is as declared")
	w.heal()
	unsettled := w.awaitSettled(ctx)

	By("checking every revision and every answer")
	w.failOn(w.history.brokenPromises())
	w.failOn(w.history.wrongAnswers(w.visits.all()))
	w.failOn(unsettled)

	By("seeing that nothing more is written")
	w.failOn(w.awaitSilence(ctx))

	counts := w.trace.counts()
	counts[codesGranted] = w.history.granted()
	counts[takeOvers] = w.history.takeOvers()
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}
