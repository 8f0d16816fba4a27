package faults_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

// fault makes something go wrong, and returns what it befell.
type fault func(context.Context, *world, *rand.Rand) string

const (
	restore = "restore without status"
	rivalry = "code passes to a link that two caches lack"
)

var faults = map[string]fault{
	"replica paused past its Lease": pauseReplica,
	"replica's cache frozen":        freeze(func(w *world) []*pod { return w.controllers }, false),
	"replica's cache relisted":      freeze(func(w *world) []*pod { return w.controllers }, true),
	rivalry:                         setRivals,
	"redirector's cache frozen":     freeze(func(w *world) []*pod { return w.redirectors }, false),
	"redirector's cache relisted":   freeze(func(w *world) []*pod { return w.redirectors }, true),
	"redirector cut off":            cutOffRedirector,
	"redirector restarted":          func(_ context.Context, w *world, dice *rand.Rand) string { return restart(dice, w.redirectors) },
	"second replica on every link":  toggleTwin,
	"counters deleted":              spoilCounters(nil),
	"counters garbled":              spoilCounters(new("twelve")),
	"counters rewound":              spoilCounters(new("0")),
	"key deleted":                   deleteKey,
	"stride changed":                changeStride,
	"domain made again":             remakeDomain,
	"domain restricted for a time":  restrictDomain,
	restore:                         restoreCluster,
}

// writes are the kinds that a controller makes.
var writes = []string{
	"POST codeclaims", "PUT codeclaims", "PUT status", "POST configmaps", "PUT configmaps", "POST secrets", "POST leases", "PUT leases",
}

// playHand plays every fault, in a random order. Only the first hand has a restore and every
// kind of crash: at that rate the replicas are down more than up, and little else is tried.
func (w *world) playHand(ctx context.Context, dice *rand.Rand, first bool) {
	hand := slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(name string) bool { return name == restore && !first })
	// Stale caches are behind most of what can go wrong, so there are more of them.
	hand = append(hand, slices.Repeat([]string{"replica's cache frozen", "replica's cache frozen", rivalry}, 4)...)
	for _, write := range writes {
		if first || dice.IntN(8) == 0 {
			hand = append(hand, "crash before "+write, "crash after "+write)
		}
	}
	dice.Shuffle(len(hand), func(i, j int) { hand[i], hand[j] = hand[j], hand[i] })
	for _, name := range hand {
		time.Sleep(500 * time.Millisecond)
		if play, found := faults[name]; found {
			w.trace.happened(name, play(ctx, w, dice))
		} else {
			w.traps.Store(name, true)
		}
	}
}

func anyLine(dice *rand.Rand, pods []*pod) *line {
	l, _ := pick(dice, pods).current()
	return l
}

func upTo(dice *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(d))).Round(time.Millisecond)
}

func restart(dice *rand.Rand, pods []*pod) string {
	l := anyLine(dice, pods)
	l.crash()
	return l.name
}

func pauseReplica(_ context.Context, w *world, dice *rand.Rand) string {
	l, d := anyLine(dice, w.controllers), 2*leaseDuration+upTo(dice, time.Second)
	l.set(paused, d)
	return fmt.Sprint(l.name, " for ", d)
}

// freeze holds back one resource's events. They arrive afterwards, unless the cache has to list again.
func freeze(among func(*world) []*pod, relist bool) fault {
	return func(_ context.Context, w *world, dice *rand.Rand) string {
		l, d := anyLine(dice, among(w)), upTo(dice, 3*time.Second)
		resource := pick(dice, append([]string{"shortlinks", "shortlinks", "codeclaims"}, watched...))
		l.set(resource, d)
		if relist {
			l.relist(resource)
		}
		return fmt.Sprint(l.name, " ", resource, " for ", d)
	}
}

// setRivals has a link wait for a code, which then goes to one that its replica may not know of.
// Left to chance, that is too rare for a short run.
func setRivals(ctx context.Context, w *world, dice *rand.Rand) string {
	u := &user{world: w, namespace: pick(dice, namespaces), dice: dice}
	spec := v1.ShortLinkSpec{Domain: steady, Code: fmt.Sprint("prize-", dice.Uint32())}
	for _, role := range []string{"-holder", "-waiter"} {
		Expect(u.create(ctx, spec.Code+role, spec)).To(Succeed())
		// Its replica may be down, and then the play goes on without it.
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Second, false, func(context.Context) (bool, error) {
			return w.history.answered(v1.LinkReference{Namespace: u.namespace, Name: spec.Code + role}), nil
		})
	}
	for _, i := range dice.Perm(len(w.controllers))[1:] {
		l, _ := w.controllers[i].current()
		l.set("shortlinks", time.Second)
	}
	for i := range 5 {
		Expect(u.create(ctx, fmt.Sprint(spec.Code, "-rival-", i), spec)).To(Succeed())
	}
	Expect(w.client.Delete(ctx, &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: u.namespace, Name: spec.Code + "-holder"}})).To(Succeed())
	return spec.Code
}

func cutOffRedirector(_ context.Context, w *world, dice *rand.Rand) string {
	l, d := anyLine(dice, w.redirectors), upTo(dice, 2*time.Second)
	l.set(away, d)
	return fmt.Sprint(l.name, " for ", d)
}

func toggleTwin(_ context.Context, w *world, _ *rand.Rand) string {
	if w.twin != nil {
		w.stopTwin()
		return "stops"
	}
	w.twin = w.startController("twin", true)
	return "starts"
}

// spoilCounters writes mark into every counter, or with nil deletes them.
func spoilCounters(mark *string) fault {
	return func(ctx context.Context, w *world, _ *rand.Rand) string {
		var counters corev1.ConfigMapList
		Expect(w.client.List(ctx, &counters, client.InNamespace(local.Namespace))).To(Succeed())
		for _, counter := range counters.Items {
			if mark == nil {
				Expect(w.client.Delete(ctx, &counter)).To(Succeed())
				continue
			}
			for name := range counter.Data {
				counter.Data[name] = *mark
			}
			counter.ResourceVersion = ""
			Expect(w.client.Update(ctx, &counter)).To(Succeed())
		}
		return fmt.Sprint(len(counters.Items), " of them")
	}
}

// deleteKey restarts one replica, so that the others go on with the old key.
func deleteKey(ctx context.Context, w *world, dice *rand.Rand) string {
	Expect(w.client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(local.Namespace))).To(Succeed())
	return restart(dice, w.controllers)
}

// changeStride restarts one replica, so that two strides are in use at once.
func changeStride(_ context.Context, w *world, dice *rand.Rand) string {
	w.stride.Store(pick(dice, []int32{3, 4, 5, 16}))
	return fmt.Sprint(restart(dice, w.controllers), " to ", w.stride.Load())
}

func remakeDomain(ctx context.Context, w *world, dice *rand.Rand) string {
	name := pick(dice, domains[1:])
	Expect(w.client.Delete(ctx, domain(name))).To(Succeed())
	time.Sleep(upTo(dice, 300*time.Millisecond))
	Expect(w.client.Create(ctx, domain(name))).To(Succeed())
	return name
}

func restrictDomain(ctx context.Context, w *world, dice *rand.Rand) string {
	name := pick(dice, domains[1:])
	set := func(field, value string) {
		patch := fmt.Appendf(nil, `{"spec":{%q:%s}}`, field, value)
		Expect(w.client.Patch(ctx, domain(name), client.RawPatch(types.MergePatchType, patch))).To(Succeed())
	}
	policy := pick(dice, [][2]string{{"allowedTargetHosts", `["example.org"]`}, {"maxCodesPerNamespace", "1"}})
	set(policy[0], policy[1])
	time.Sleep(upTo(dice, 300*time.Millisecond))
	set(policy[0], "null")
	return name + " by " + policy[0]
}
