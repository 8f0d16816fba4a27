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
		// Or one careless read of a Secret would start a cluster-wide watch.
		ReaderFailOnMissingInformer: true,
		NewInformer: func(_ toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return strippingInformer{toolscache.NewSharedIndexInformer(sourceOf(object, sources), object, resync, indexers)}
		},
	}
}

// startedCache is one that was filled before the manager starts. A manager that
// is told to stop while it waits for its cache spins for ever instead.
type startedCache struct{ cache.Cache }

func (startedCache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// strippingInformer has a transform that needs its own store, in place of the one that the cache gives it.
type strippingInformer struct{ toolscache.SharedIndexInformer }

func (i strippingInformer) SetTransform(toolscache.TransformFunc) error {
	return i.SharedIndexInformer.SetTransform(watch.Reusing(i.GetStore(), strip))
}

// strip drops what is never read, and shares what repeats. A link is only ever
// written through its status, so it can lose more than a claim, which is updated whole.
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

// namespaceMetadata is a Namespace as it is cached: only its labels matter.
func namespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}
