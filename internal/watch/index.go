package watch

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// buckets is how many sets an Index has at most. One for each key would take more memory than a claim does.
const buckets = 1 << 14

func bucketOf(key string) string { return strconv.FormatUint(xxhash.Sum64String(key)%buckets, 36) }

// Index finds cached objects by keys of their own. A cache's field index would
// hold each key twice, and copy every object that it finds.
type Index[T any] struct {
	name  string
	store toolscache.Indexer
	keys  func(*T) []string
}

// NewIndex adds an Index to a cache that has not started.
func NewIndex[T any, P interface {
	*T
	client.Object
}](ctx context.Context, informers cache.Informers, name string, keys func(*T) []string) (Index[T], error) {
	informer, err := informers.GetInformer(ctx, P(new(T)))
	if err != nil {
		return Index[T]{}, err
	}
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return Index[T]{}, fmt.Errorf("index %s needs a cache of all namespaces", name)
	}
	index := func(object any) (in []string, _ error) {
		for _, key := range keys(object.(*T)) {
			in = append(in, bucketOf(key))
		}
		return in, nil
	}
	return Index[T]{name, shared.GetIndexer(), keys}, shared.AddIndexers(toolscache.Indexers{name: index})
}

// Find returns the objects that have a key. They must not be changed.
func (i Index[T]) Find(key string) (found []*T) {
	objects, _ := i.store.ByIndex(i.name, bucketOf(key)) // fails only for an unknown index
	for _, object := range objects {
		if slices.Contains(i.keys(object.(*T)), key) {
			found = append(found, object.(*T))
		}
	}
	return found
}

// All returns every object. They must not be changed.
func (i Index[T]) All() (all []*T) {
	for _, object := range i.store.List() {
		all = append(all, object.(*T))
	}
	return all
}
