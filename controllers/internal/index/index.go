// Package index finds objects in the controller's cache by keys that the caller defines.
//
// controller-runtime's field indexes do the same job, but they store each key twice and copy every
// object that they find. They also keep a set of objects for each key, which takes more memory than a
// claim does. An Index hashes its keys into a fixed number of buckets instead.
package index

import (
	"context"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// buckets is the number of buckets in an Index. With 100,000 keys, each holds about six.
const buckets = 1 << 14

func bucketOf(key string) string { return strconv.FormatUint(xxhash.Sum64String(key)%buckets, 36) }

// Index finds cached objects of type T. It returns the cache's own objects, which must not be changed.
type Index[T any] struct {
	name  string
	store toolscache.Indexer
}

// New adds an Index to a cache that has not started. keys returns the keys of an object. It is called
// only when an object is added, changed or deleted, and never for a lookup.
func New[T any, P interface {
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
	bucketsOf := func(object any) (names []string, _ error) {
		for _, key := range keys(object.(*T)) {
			names = append(names, bucketOf(key))
		}
		return names, nil
	}
	return Index[T]{name, shared.GetIndexer()}, shared.AddIndexers(toolscache.Indexers{name: bucketsOf})
}

// Find returns the objects that have a key. Objects with other keys share its bucket, so the caller
// supplies matches, which tells them apart by comparing their fields.
func (i Index[T]) Find(key string, matches func(*T) bool) (found []*T) {
	objects, _ := i.store.ByIndex(i.name, bucketOf(key)) // fails only for an unknown index
	for _, object := range objects {
		if matches(object.(*T)) {
			found = append(found, object.(*T))
		}
	}
	return found
}

// Get returns the object that has a namespace and name, or nil.
func (i Index[T]) Get(key client.ObjectKey) *T {
	object, _, _ := i.store.GetByKey(toolscache.NamespacedNameAsObjectName(key).String()) // a store in memory never fails
	found, _ := object.(*T)
	return found
}

// InNamespace returns the objects of one namespace, from the index that every controller-runtime cache has.
func (i Index[T]) InNamespace(namespace string) []*T {
	objects, _ := i.store.ByIndex(toolscache.NamespaceIndex, namespace) // fails only for an unknown index
	return typed[T](objects)
}

// All returns every object.
func (i Index[T]) All() []*T { return typed[T](i.store.List()) }

func typed[T any](objects []any) []*T {
	converted := make([]*T, len(objects))
	for i, object := range objects {
		converted[i] = object.(*T)
	}
	return converted
}
