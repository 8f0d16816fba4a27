// Package watch has the informer plumbing that the programs share for watching the API server.
package watch

import "k8s.io/client-go/tools/cache"

// Handler turns the add, update and delete events of an informer of *T into calls of one function. before
// is nil for a new object, and after is nil for a deleted one.
func Handler[T any](change func(before, after *T)) cache.ResourceEventHandler {
	typed := func(object any) *T {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		value, _ := object.(*T)
		return value
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { change(nil, typed(object)) },
		UpdateFunc: func(before, after any) { change(typed(before), typed(after)) },
		DeleteFunc: func(object any) { change(typed(object), nil) },
	}
}
