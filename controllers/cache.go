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

func cacheOptions(sources *watch.Sources) cache.Options {
	return cache.Options{
		// Without this, one read of a Secret through the cache would start a watch of all Secrets in the
		// cluster.
		ReaderFailOnMissingInformer: true,
		NewInformer: func(_ toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return strippingInformer{toolscache.NewSharedIndexInformer(sourceOf(object, sources), object, resync, indexers)}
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

// strippingInformer ignores the transform that the cache sets, and uses strip. That cannot be set in the
// cache's options, because watch.Reusing needs the informer's own store.
type strippingInformer struct{ toolscache.SharedIndexInformer }

func (i strippingInformer) SetTransform(toolscache.TransformFunc) error {
	return i.SharedIndexInformer.SetTransform(watch.Reusing(i.GetStore(), strip))
}

// strip saves memory in the cache. It drops fields that the controller never reads, and interns strings
// that many objects repeat. A link can lose its labels, annotations and description, because only its
// status is ever written. A claim is updated as a whole, so it must keep them.
func strip(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	switch o := object.(type) {
	case *v1.ShortLink:
		o.Annotations, o.Labels, o.Spec.Description = nil, nil, ""
		intern(&o.APIVersion, &o.Kind, &o.Namespace, &o.Spec.Domain)
		intern(&o.Spec.QueryPolicy)
		for i := range o.Status.Conditions {
			c := &o.Status.Conditions[i]
			intern(&c.Type, &c.Reason)
			intern(&c.Status)
		}
	case *v1.CodeClaim:
		intern(&o.APIVersion, &o.Kind, &o.Spec.Domain, &o.Spec.Link.Namespace)
		intern(&o.Spec.CodeMatching)
		intern(&o.Spec.Origin)
	}
	return object, nil
}

func intern[T ~string](fields ...*T) {
	for _, field := range fields {
		*field = watch.Intern(*field)
	}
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
