// Package fairqueue is a work queue in which namespaces take turns, so that one tenant's burst does not
// delay the others.
//
// A free worker goes to the waiting namespace that has the fewest workers. A namespace that is alone gets
// all of them. One reconcile can make nearly 200 writes, so waiting for a worker to finish is not enough:
// a long reconcile calls Yield between its writes, and gives its worker up if another namespace needs it.
//
// client-go's queue still removes duplicates, delays retries and keeps the metrics. This package only
// supplies its order.
package fairqueue

import (
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// maxDelay caps AddAfter. client-go remembers a delayed request until it is due, even if its object was
// deleted, so long delays would let a tenant that creates and deletes objects fill the memory.
const maxDelay = 10 * time.Minute

// ErrYielded means that a reconcile has stopped early to free its worker, and must be queued again.
var ErrYielded = errors.New("another namespace needs the worker")

// Queue is a controller's work queue.
type Queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	order *order
}

// New returns a Queue. name labels its metrics. Within a namespace, the requests for which urgent returns
// true come first. urgent is called under the queue's lock, so it must be quick.
func New(name string, limiter workqueue.TypedRateLimiter[reconcile.Request], depth Depth, urgent func(reconcile.Request) bool) *Queue {
	order := newOrder(urgent, depth.gauges(name))
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: order})
	depth.dropTotal(name)
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: ordered})
	return &Queue{
		workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{DelayingQueue: delaying}),
		order,
	}
}

// AddAfter queues a request after a delay, or after maxDelay if that is shorter. A reconcile that comes
// early asks for the rest of its delay.
func (q *Queue) AddAfter(request reconcile.Request, delay time.Duration) {
	q.TypedRateLimitingInterface.AddAfter(request, min(delay, maxDelay))
}

// Get waits for the next request. After ShutDown it returns none, whereas client-go's queue would first
// hand out its whole backlog.
func (q *Queue) Get() (request reconcile.Request, shutdown bool) {
	if q.ShuttingDown() {
		return reconcile.Request{}, true
	}
	return q.TypedRateLimitingInterface.Get()
}

// Done reports that the worker for a request is free.
func (q *Queue) Done(request reconcile.Request) {
	q.order.finish(request.Namespace)
	q.TypedRateLimitingInterface.Done(request)
}

// Yield returns ErrYielded if a worker of this namespace should stop, because another namespace is waiting
// and has less than its share of the workers.
func (q *Queue) Yield(namespace string) error {
	if q.order.hasTooMany(namespace) {
		return ErrYielded
	}
	return nil
}
