package watch

import (
	"unique"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/cache"
)

// Reusing returns transform, except that an object that store already has at the
// same version is given as that. Otherwise listing again, as after every restart
// of the API server, would for a while hold everything twice.
func Reusing(store cache.Store, transform cache.TransformFunc) cache.TransformFunc {
	return func(object any) (any, error) {
		if stored, found, _ := store.Get(object); found && versionOf(stored) == versionOf(object) {
			return stored, nil
		}
		return transform(object)
	}
}

func versionOf(object any) string {
	accessor, _ := meta.Accessor(object) // a store has found its key this way
	return accessor.GetResourceVersion()
}

// Intern shares the strings that many objects repeat.
func Intern[T ~string](s T) T { return unique.Make(s).Value() }
