package controllers

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

func cacheOptions(registry prometheus.Registerer) cache.Options {
	health := watch.NewHealth(registry)
	return cache.Options{
		// Or one careless read of a Secret would start a cluster-wide watch.
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            strip,
		NewInformer: func(source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			observed := health.Observe(resourceOf(object), toolscache.ToListerWatcherWithContext(source))
			return toolscache.NewSharedIndexInformer(observed, object, resync, indexers)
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

// strip drops what is never read. A link is only ever written through its
// status, so it can lose more than a claim, which is updated whole.
func strip(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	if link, ok := object.(*v1.ShortLink); ok {
		link.Annotations, link.Labels, link.Spec.Description = nil, nil, ""
	}
	return object, nil
}

func resourceOf(object runtime.Object) string {
	switch object.(type) {
	case *v1.ShortLink:
		return "shortlinks"
	case *v1.LinkDomain:
		return "linkdomains"
	case *v1.CodeClaim:
		return "codeclaims"
	}
	return "namespaces"
}

// namespaceMetadata is a Namespace as it is cached: only its labels matter.
func namespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}
