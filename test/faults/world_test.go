package faults_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

const (
	// elsewhere is the namespace of an estranged replica's Leases.
	elsewhere = "elsewhere"
	// sharedPrefix is one in every domain.
	sharedPrefix = "all"
	// steady is the domain of the keepsakes, which no fault deletes or restricts.
	steady = "shuffled"
	// caseless is the domain that ignores case.
	caseless = "sequential"
)

var (
	namespaces = []string{"red", "green", "blue"}
	strategies = map[string]v1.Strategy{steady: v1.StrategyShuffled, caseless: v1.StrategySequential, "hashed": v1.StrategyMD5}
	domains    = []string{steady, caseless, "hashed"}
)

// world is one round: a cluster of its own, the programs, and those who use and watch them.
type world struct {
	seed    uint64
	plane   *local.ControlPlane
	client  client.WithWatch
	trace   *trace
	history *history
	visits  visits

	// turn is held for reading by each edit and visit, and for writing by what replaces the pods.
	turn                     sync.RWMutex
	controllers, redirectors []*pod
	// twin is the estranged replica, while there is one.
	twin *pod

	stride atomic.Int32
	// traps holds the moments, such as "crash after PUT status", at which the next replica crashes.
	traps sync.Map
	// writes counts the controllers' attempts, Leases aside; late those that are yet to arrive.
	writes, late atomic.Int64
	healed       atomic.Bool
}

func newWorld(ctx context.Context, seed uint64) *world {
	plane, err := local.Start(local.Options{})
	Expect(err).NotTo(HaveOccurred())
	w := &world{seed: seed, plane: plane, trace: &trace{start: time.Now(), byKind: map[string]int{}}}
	DeferCleanup(w.close)

	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(v1.AddToScheme(scheme)).To(Succeed())
	w.client, err = client.NewWithWatch(plane.Config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	w.history = record(ctx, w.client, w.trace)

	for _, name := range append([]string{elsewhere}, namespaces...) {
		Expect(w.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	}
	w.createDomains(ctx)
	for i := range keepsakes {
		Expect(w.client.Create(ctx, keepsake(i))).To(Succeed())
	}
	w.stride.Store(4)
	w.startPods()
	return w
}

func (w *world) close() {
	if w.plane == nil {
		return
	}
	w.stopPods()
	if w.history != nil {
		w.history.stop()
	}
	Expect(w.plane.Stop()).To(Succeed())
	w.plane, w.history = nil, nil
}

// dice returns random numbers that depend only on the seed and on who throws them.
func (w *world) dice(who string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(who))
	return rand.New(rand.NewPCG(w.seed, hash.Sum64()))
}

func pick[T any](dice *rand.Rand, from []T) T { return from[dice.IntN(len(from))] }

func domain(name string) *v1.LinkDomain {
	d := &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.LinkDomainSpec{
		URL: "https://" + name + ".test", Codes: v1.CodeGeneration{Strategy: strategies[name]}, SharedPrefixes: []string{sharedPrefix},
	}}
	if name == caseless {
		d.Spec.CodeMatching = v1.MatchIgnoreCase
	}
	return d
}

func (w *world) createDomains(ctx context.Context) {
	for _, name := range domains {
		Expect(w.client.Create(ctx, domain(name))).To(Succeed())
	}
}

func (w *world) startPods() {
	for i := range 3 {
		w.controllers = append(w.controllers, w.startController(fmt.Sprint("controller-", i), false))
	}
	for i := range 2 {
		w.redirectors = append(w.redirectors, w.startRedirector(fmt.Sprint("redirector-", i)))
	}
}

// stopPods returns once none of their writes can still arrive.
func (w *world) stopPods() {
	w.stopTwin()
	for _, p := range slices.Concat(w.controllers, w.redirectors) {
		p.stop()
	}
	w.controllers, w.redirectors = nil, nil
	Eventually(w.late.Load).Should(BeZero())
}

func (w *world) stopTwin() {
	if w.twin != nil {
		w.twin.stop()
		w.twin = nil
	}
}

// play goes on until the codes are granted, and every fault has been played.
func (w *world) play(ctx context.Context, codes int) {
	var actors sync.WaitGroup
	var over atomic.Bool
	defer actors.Wait()
	defer over.Store(true)
	repeat := func(pause time.Duration, act func()) {
		actors.Go(func() {
			defer GinkgoRecover()
			defer over.Store(true)
			for !over.Load() {
				func() {
					w.turn.RLock()
					defer w.turn.RUnlock()
					act()
				}()
				time.Sleep(pause)
			}
		})
	}
	for _, namespace := range namespaces {
		u := &user{world: w, namespace: namespace, dice: w.dice(namespace)}
		repeat(10*time.Millisecond, func() { u.act(ctx) })
	}
	visitor := w.dice("visitor")
	repeat(5*time.Millisecond, func() { w.visit(visitor) })

	dice, limit := w.dice("faults"), time.Now().Add(15*time.Minute)
	for hand := 0; !over.Load() && (hand == 0 || w.history.granted() < codes); hand++ {
		Expect(time.Now()).To(BeTemporally("<", limit), "seed %d has granted only %d codes", w.seed, w.history.granted())
		w.playHand(ctx, dice, hand == 0)
	}
}

// heal ends the faults. The replicas stay as they are, since a restart would hide a missed event.
func (w *world) heal() {
	w.healed.Store(true)
	w.stopTwin()
	w.trace.note("healed")
}
