package controllers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

func cacheOptions(sources *watch.Sources, kept *keptObjects) cache.Options {
	return cache.Options{
		// Without this, one read of a Secret through the cache would start a watch of all Secrets in the
		// cluster.
		ReaderFailOnMissingInformer: true,
		NewInformer: func(_ toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return keptInformer{toolscache.NewSharedIndexInformer(sourceOf(object, sources), object, resync, indexers), object, kept}
		},
	}
}

// startedCache hides from the manager a cache that Replica.Run has already started and filled. If the
// manager waited for the cache itself and was told to stop meanwhile, it would spin for ever.
type startedCache struct{ cache.Cache }

func (startedCache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// keptInformer is an informer whose objects are managed by a watch.Keeper.
type keptInformer struct {
	toolscache.SharedIndexInformer
	object runtime.Object
	kept   *keptObjects
}

// SetTransform ignores the cache's transform. The keeper's cannot be set in the cache's options, because it
// needs the informer itself.
func (i keptInformer) SetTransform(toolscache.TransformFunc) error {
	return i.kept.Manage(i.object, i.SharedIndexInformer)
}

// AddEventHandlerWithOptions is how a controller subscribes. It must hear from the keeper as well.
func (i keptInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	i.kept.subscribe(i.object, handler)
	return i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
}

func sourceOf(object runtime.Object, sources *watch.Sources) *toolscache.ListWatch {
	switch object.(type) {
	case *v1.ShortLink:
		return sources.Links
	case *v1.LinkDomain:
		return sources.Domains
	case *v1.CodeClaim:
		return sources.Claims
	}
	return sources.Namespaces
}

// namespaceMetadata returns an empty Namespace in the form in which it is cached: only its metadata, since
// only its labels are read.
func namespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}
