package watch

import (
	"unique"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/cache"
)

// Reusing wraps an informer's transform. If store already has an object at the same resourceVersion, the
// stored copy is returned and the new one can be freed. Otherwise a relist, as follows every restart of
// the API server, would hold every object in memory twice for a while.
func Reusing(store cache.Store, transform cache.TransformFunc) cache.TransformFunc {
	return func(object any) (any, error) {
		if stored, found, _ := store.Get(object); found && versionOf(stored) == versionOf(object) {
			return stored, nil
		}
		return transform(object)
	}
}

func versionOf(object any) string {
	accessor, _ := meta.Accessor(object) // cannot fail, since the store has just read the object's key this way
	return accessor.GetResourceVersion()
}

// Intern returns one shared copy of a string, to save memory on values that many objects repeat.
func Intern[T ~string](s T) T { return unique.Make(s).Value() }
