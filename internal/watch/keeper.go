package watch

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	// upkeepInterval is how often a Keeper looks for objects that it has to read again.
	upkeepInterval = 250 * time.Millisecond
	// retryInterval is the least time between two reads of one object, and rereadTimeout limits one read.
	retryInterval = 5 * time.Second
	rereadTimeout = 20 * time.Second
)

// Records says what one program keeps of links and claims: records of the types L and C.
type Records[L, C any] struct {
	// Link and Claim build a record from the fields that the program uses.
	Link  func(*v1.ShortLink) *L
	Claim func(*v1.CodeClaim) *C
	// Stub returns what remains of a large link while it is evicted. Its size must have a small bound.
	Stub func(*L) *L
	// LinkBytes and ClaimBytes return the heap that a record takes, with its entries in the program's indexes.
	LinkBytes  func(*L) int
	ClaimBytes func(*C) int

	// LinkChanged and NamespaceChanged are called when Keeper.Link or Keeper.NamespaceLabels has a new
	// answer that no informer will announce. They may be nil, and are called from any goroutine.
	LinkChanged      func(stub *L)
	NamespaceChanged func(name string)
}

// Keeper decides what a program's informers keep in memory, so that no tenant can exhaust it. It keeps
// only the fields that the program uses, counts their bytes, and evicts large links near the memory limit.
//
// An informer holds only the stub of a large link, and may hold only some labels of a namespace. So read
// links through Link, and labels through NamespaceLabels.
type Keeper[L, C any] struct {
	budget     *budget
	records    Records[L, C]
	links      *largeLinks[L]
	namespaces *namespaceLabels
}

// NewKeeper returns a Keeper for the limit that GOMEMLIMIT sets. With no limit, it evicts nothing.
func NewKeeper[L, C any](sources *Sources, records Records[L, C]) *Keeper[L, C] {
	b := newBudget()
	return &Keeper[L, C]{
		budget: b, records: records,
		links: &largeLinks[L]{
			budget: b, client: sources.Client, entries: map[string]*largeLink[L]{},
			record: records.Link, stub: records.Stub, size: records.LinkBytes, changed: records.LinkChanged,
		},
		namespaces: &namespaceLabels{
			budget: b, client: sources.Client, changed: records.NamespaceChanged,
			selected: map[string]bool{}, trimmed: map[string]*trimmedLabels{},
		},
	}
}

// Manage sets the transform of an informer that has not started. object has the informer's type.
func (k *Keeper[L, C]) Manage(object runtime.Object, informer cache.SharedInformer) error {
	store := informer.GetStore()
	switch object.(type) {
	case *v1.ShortLink:
		k.budget.update(func() { k.links.store = store })
		_, err := informer.AddEventHandler(Handler(k.links.stored))
		return errors.Join(err, manage(k.budget, informer, k.records.LinkBytes, k.links.keep))
	case *v1.CodeClaim:
		return manage(k.budget, informer, k.records.ClaimBytes, reusing(store, k.records.Claim))
	case *v1.LinkDomain:
		return manage(k.budget, informer, SizeOf, reusing(store, func(domain *v1.LinkDomain) *v1.LinkDomain {
			k.namespaces.noteSelector(domain.Spec.NamespaceSelector)
			return keepDomain(domain)
		}))
	}
	k.budget.update(func() { k.namespaces.store = store })
	_, err := informer.AddEventHandler(Handler(k.namespaces.stored))
	return errors.Join(err, manage(k.budget, informer, SizeOf, reusing(store, k.namespaces.keep)))
}

// Run brings evicted links back when there is room, reads the labels that a new selector needs, and logs
// evictions, until ctx ends.
func (k *Keeper[L, C]) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, upkeep := range []func(context.Context){k.links.reread, k.namespaces.reread, newEvictionLog(k.links).write} {
		running.Go(func() { wait.UntilWithContext(ctx, upkeep, upkeepInterval) })
	}
	running.Wait()
}

// Reserve counts memory that is kept elsewhere in the program, until ctx ends. If the cluster's objects need that
// memory and no large link is left to evict, it calls revoke, which must free it. There can be one reservation at a time.
func (k *Keeper[L, C]) Reserve(ctx context.Context, bytes int, revoke func()) {
	k.budget.update(func() { k.budget.total, k.budget.reserved, k.budget.revoke = k.budget.total+bytes, bytes, revoke })
	context.AfterFunc(ctx, func() { k.budget.update(k.budget.endReservation) })
}

// readByName reads one object from the API server, and returns nil if it does not exist. It lists with a
// field selector, because not every program has the right to get.
func readByName[T any](ctx context.Context, request *rest.Request, name string) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, rereadTimeout)
	defer cancel()
	body, err := request.Param("fieldSelector", fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()).
		SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []*T `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return list.Items[0], nil
}
