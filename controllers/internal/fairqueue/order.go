package fairqueue

import (
	"container/list"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// priority orders the requests of one namespace.
type priority int

const (
	high priority = iota
	low
	priorities // how many there are
)

// order decides which request is next. It implements workqueue.Queue.
type order struct {
	urgent func(reconcile.Request) bool
	depth  [priorities]prometheus.Gauge

	mu sync.Mutex
	// turns holds a *backlog for each namespace that is waiting, with the one served last at the back.
	turns    list.List
	backlogs map[string]*backlog
	// workers counts each namespace's requests that are being reconciled.
	workers map[string]int
	length  int
}

// backlog is the waiting requests of one namespace.
type backlog struct {
	namespace string
	// names holds the objects' names for each priority, oldest first.
	names [priorities]list.List
	// lowByName finds an element of names[low], so that its priority can be raised.
	lowByName map[string]*list.Element
}

func newOrder(urgent func(reconcile.Request) bool, depth [priorities]prometheus.Gauge) *order {
	return &order{urgent: urgent, depth: depth, backlogs: map[string]*backlog{}, workers: map[string]int{}}
}

// Push adds a request that is not in the queue.
func (o *order) Push(request reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.backlogs[request.Namespace]
	if b == nil {
		b = &backlog{namespace: request.Namespace, lowByName: map[string]*list.Element{}}
		o.backlogs[b.namespace] = b
		o.turns.PushBack(b)
	}
	if o.urgent(request) {
		o.add(b, high, request.Name)
	} else {
		b.lowByName[request.Name] = o.add(b, low, request.Name)
	}
}

// Touch is called when a request that is in the queue is added again. It may have become urgent.
func (o *order) Touch(request reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.backlogs[request.Namespace]
	if element := b.lowByName[request.Name]; element != nil && o.urgent(request) {
		o.add(b, high, o.remove(b, low, element))
	}
}

// Len returns the number of waiting requests.
func (o *order) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.length
}

// Pop removes and returns the next request. The queue is not empty.
func (o *order) Pop() (request reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	turn, b := o.next()
	p := high
	if b.names[high].Len() == 0 {
		p = low
	}
	request.Namespace, request.Name = b.namespace, o.remove(b, p, b.names[p].Front())
	o.workers[b.namespace]++
	if b.names[high].Len()+b.names[low].Len() > 0 {
		o.turns.MoveToBack(turn)
	} else {
		o.turns.Remove(turn)
		delete(o.backlogs, b.namespace)
	}
	return request
}

func (o *order) add(b *backlog, p priority, name string) *list.Element {
	o.length++
	o.depth[p].Inc()
	return b.names[p].PushBack(name)
}

func (o *order) remove(b *backlog, p priority, element *list.Element) (name string) {
	o.length--
	o.depth[p].Dec()
	name = b.names[p].Remove(element).(string)
	delete(b.lowByName, name)
	return name
}

// next returns the first of the waiting namespaces that have the fewest workers, or nil if none is waiting.
// It stops at one that has no worker, so it looks at no more namespaces than there are workers, plus one.
func (o *order) next() (turn *list.Element, best *backlog) {
	for element := o.turns.Front(); element != nil; element = element.Next() {
		b := element.Value.(*backlog)
		if best == nil || o.workers[b.namespace] < o.workers[best.namespace] {
			turn, best = element, b
		}
		if o.workers[b.namespace] == 0 {
			break
		}
	}
	return turn, best
}

func (o *order) finish(namespace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.workers[namespace]--; o.workers[namespace] <= 0 {
		delete(o.workers, namespace)
	}
}

// hasTooMany reports whether a waiting namespace has no worker, or at least two fewer than this one. A
// difference of one is left alone, since moving a worker would only reverse it.
func (o *order) hasTooMany(namespace string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, b := o.next()
	return b != nil && (o.workers[b.namespace] == 0 || o.workers[b.namespace]+1 < o.workers[namespace])
}
