package fairqueue

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// fixture is a Queue whose requests are written as "namespace/name".
type fixture struct {
	*Queue
	t      *testing.T
	urgent map[string]bool
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	depth, err := FindDepth()
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, urgent: map[string]bool{}}
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Second)
	f.Queue = New(t.Name(), limiter, depth, func(r reconcile.Request) bool { return f.urgent[r.String()] })
	t.Cleanup(f.ShutDown)
	return f
}

func parse(text string) (request reconcile.Request) {
	request.Namespace, request.Name, _ = strings.Cut(text, "/")
	return request
}

func (f *fixture) add(requests string) {
	for text := range strings.FieldsSeq(requests) {
		f.Add(parse(text))
	}
}

// start expects these requests to be next, and leaves a worker on each.
func (f *fixture) start(requests string) {
	f.t.Helper()
	for want := range strings.FieldsSeq(requests) {
		if got, _ := f.Get(); got != parse(want) {
			f.t.Fatalf("got %s, want %s of %s", got, want, requests)
		}
	}
}

// work is start with a single worker, which finishes each request before it takes the next.
func (f *fixture) work(requests string) {
	f.t.Helper()
	for want := range strings.FieldsSeq(requests) {
		f.start(want)
		f.Done(parse(want))
	}
}

func (f *fixture) expectYield(namespace string, want bool) {
	f.t.Helper()
	if err := f.Yield(namespace); (err != nil) != want {
		f.t.Fatalf("Yield(%s) = %v, want an error: %t", namespace, err, want)
	}
}

func TestNamespacesTakeTurns(t *testing.T) {
	f := newFixture(t)
	f.add("a/1 a/2 a/3 a/4 a/1 b/1 b/2 c/1")
	f.work("a/1 b/1 c/1 a/2 b/2 a/3 a/4")
	if f.Len()+len(f.order.backlogs)+len(f.order.workers)+f.order.turns.Len() != 0 {
		t.Errorf("the empty queue still holds %+v", f.order)
	}
}

func TestWorkersAreSharedOnlyWhenOthersWait(t *testing.T) {
	f := newFixture(t)
	f.add("a/1 a/2 a/3 a/4 a/5 a/6 a/7")
	f.start("a/1 a/2 a/3 a/4 a/5")
	f.expectYield("a", false)

	f.add("b/1 b/2 b/3")
	for _, n := range []string{"1", "2"} {
		f.expectYield("a", true)
		f.Done(parse("a/" + n))
		f.start("b/" + n)
	}
	f.expectYield("a", false) // three workers against two
	f.expectYield("b", false)

	f.add("c/1")
	f.expectYield("b", true)
}

func TestRetriesWaitForTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("a/1")
		f.start("a/1")
		f.add("a/1")
		f.Done(parse("a/1"))
		f.AddRateLimited(parse("a/2"))
		f.AddAfter(parse("a/3"), 24*time.Hour)
		time.Sleep(maxDelay)
		synctest.Wait()
		f.add("b/1 b/2")
		if f.Len() != 5 {
			t.Fatalf("%d requests are due, want 5", f.Len())
		}
		f.work("a/1 b/1 a/2 b/2 a/3")
	})
}

func TestUrgentRequestsPassTheirNamespacesBacklog(t *testing.T) {
	f := newFixture(t)
	f.urgent["a/new"] = true
	f.add("a/1 a/2 a/3 a/4 b/1 a/new")
	f.urgent["a/3"] = true
	f.add("a/3 a/3 a/1")

	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	depths := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if labels := series.GetLabel(); family.GetName() == "workqueue_depth" && labels[0].GetValue() == t.Name() {
				depths[fmt.Sprint(labels[2].GetName(), "=", labels[2].GetValue())] = series.GetGauge().GetValue()
			}
		}
	}
	if want := map[string]float64{"priority=0": 2, "priority=-100": 4}; !maps.Equal(depths, want) {
		t.Errorf("workqueue_depth is %v, want %v", depths, want)
	}
	f.work("a/new b/1 a/3 a/1 a/2 a/4")
}

func TestShutDownLeavesTheBacklog(t *testing.T) {
	f := newFixture(t)
	f.add("a/1")
	f.ShutDown()
	if request, shutdown := f.Get(); !shutdown {
		t.Errorf("got %s after ShutDown", request)
	}
}
