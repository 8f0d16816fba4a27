package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

const (
	// lostRevisions is how far etcd moves on right after the snapshot. The programs then notice the restore
	// before etcd issues any of the revisions that they have cached again. Otherwise a conditional write
	// could succeed by chance, which no client can prevent.
	lostRevisions = 1500
	// shortestOutage is the least time for which the API server is away. A real restore takes far longer.
	shortestOutage = 6 * time.Second
)

// lostFuture holds the revisions that were lost with etcd. What was granted in them is no longer promised,
// and a program may still act on them until it has read everything again.
type lostFuture struct {
	links  map[v1.LinkReference]timeline[v1.ShortLink]
	claims map[codeID]timeline[v1.CodeClaim]
	// restoredAt is the snapshot's revision, and noticedAt one at which no cache held a lost revision any more.
	restoredAt, noticedAt int
}

// during returns the lost revisions that a controller may have acted on at a moment, which is usually none.
func (f lostFuture) during(moment int) lostFuture {
	if f.restoredAt < moment && moment <= f.noticedAt {
		return f
	}
	return lostFuture{}
}

// rewindEtcd takes a snapshot of etcd, lets codes be granted, and then restores the snapshot. The programs
// run and the visitor clicks throughout.
func rewindEtcd(ctx context.Context, w *world, _ *rand.Rand) string {
	taken := w.snapshotEtcd(ctx)
	Eventually(w.history.granted).WithTimeout(time.Minute).Should(BeNumerically(">", w.history.granted()+20))

	w.editing.Lock()
	defer w.editing.Unlock()
	w.outage.Store(true)
	defer w.outage.Store(false)
	began := time.Now()
	Eventually(w.lateWrites.Load).Should(BeZero())
	// What is about to be lost must have kept the promises too.
	Eventually(func() []violation { return w.history.differences(w.snapshot(ctx)) }).Should(BeEmpty())
	w.history.stop()
	w.failOn(w.history.brokenPromises())

	Expect(w.plane.StopAPIServer()).To(Succeed())
	restoredAt, err := w.plane.RestoreEtcd(ctx, taken)
	Expect(err).NotTo(HaveOccurred())
	lost := w.history.rewind(restoredAt)
	w.trace.add(lostGrants, lost)
	w.trace.note("etcd is back at revision %d", restoredAt)
	Expect(w.plane.StartAPIServer()).To(Succeed())
	w.history.follow(ctx, w.client, w.trace)
	time.Sleep(shortestOutage - time.Since(began))
	w.outage.Store(false)

	for _, p := range w.pods() {
		Eventually(func() float64 {
			l, _ := p.current()
			return l.metric("shortlink_watch_healthy")
		}).WithTimeout(2*time.Minute).Should(BeEquivalentTo(len(watched)), "a program has not read everything again")
		l, _ := p.current()
		w.trace.add(rewindsNoticed, int(l.metric("shortlink_watch_rewinds_total")))
	}
	// A reconcile that began before its cache was replaced may still be writing.
	Expect(w.awaitQuiet(ctx, 500*time.Millisecond)).To(Succeed())
	w.history.noticeRewind(w.revision(ctx))
	w.rewindOver.Store(true)
	return fmt.Sprint("to revision ", restoredAt, ", which loses ", lost, " grants")
}

func (w *world) snapshotEtcd(ctx context.Context) local.EtcdSnapshot {
	w.awaitUntouched(ctx)
	taken, err := w.plane.SnapshotEtcd(ctx)
	Expect(err).NotTo(HaveOccurred())
	w.editing.Lock()
	defer w.editing.Unlock()
	Expect(w.plane.AdvanceEtcd(ctx, w.revision(ctx)+lostRevisions)).To(Succeed())
	return taken
}

func (w *world) revision(ctx context.Context) int {
	revision, err := w.plane.EtcdRevision(ctx)
	Expect(err).NotTo(HaveOccurred())
	return revision
}

// awaitUntouched waits until every untouched link has its code in its status.
func (w *world) awaitUntouched(ctx context.Context) {
	for i := range untouchedLinks {
		link := untouchedLink(i)
		Eventually(func() (string, error) {
			err := w.client.Get(ctx, client.ObjectKeyFromObject(link), link)
			return link.Status.Code, err
		}).WithTimeout(time.Minute).ShouldNot(BeEmpty())
	}
}

// rewind moves the revisions after a moment to h.lost, and returns how many grants that undoes.
func (h *history) rewind(moment int) (lostGrants int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost = lostFuture{links: cutAfter(h.links, moment), claims: cutAfter(h.claims, moment), restoredAt: moment, noticedAt: endOfTime}
	before := len(h.claimed)
	h.claimed = slices.DeleteFunc(h.claimed, func(claim *v1.CodeClaim) bool { return h.claims[codeIn(claim.Spec.Domain, claim.Spec.Code)] == nil })
	clear(h.unreconciled)
	for id, links := range h.links {
		if link := links.now(); link != nil && link.Status.ObservedGeneration != link.Generation {
			h.unreconciled[id] = true
		}
	}
	return before - len(h.claimed)
}

func (h *history) noticeRewind(moment int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost.noticedAt = moment
}

// cutAfter removes the revisions after a moment from timelines, and returns them.
func cutAfter[K comparable, T any](timelines map[K]timeline[T], moment int) map[K]timeline[T] {
	cut := map[K]timeline[T]{}
	for key, t := range timelines {
		i := slices.IndexFunc(t, func(r revision[T]) bool { return r.at > moment })
		if i >= 0 {
			timelines[key], cut[key] = slices.Clip(t[:i]), t[i:]
		}
		if i == 0 {
			delete(timelines, key)
		}
	}
	return cut
}
