package watch

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Sources are the list and watch functions from which informers read every resource that decides where a
// code leads.
type Sources struct {
	Links, Claims, Domains *cache.ListWatch
	// Namespaces yields only metadata.
	Namespaces *cache.ListWatch
	// Client reads links, claims and domains directly from the API server.
	Client *rest.RESTClient
}

// NewSources returns sources that report to health. It makes no request.
func NewSources(cfg *rest.Config, health *Health) (*Sources, error) {
	client, err := NewRESTClient(cfg, v1.GroupVersion, v1.AddToScheme)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	own := func(resource string, empty runtime.Object) *cache.ListWatch {
		return health.Observe(resource, streaming(client, resource, empty))
	}
	namespaces := metadataClient.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	return &Sources{
		Client:  client,
		Links:   own("shortlinks", &v1.ShortLink{}),
		Claims:  own("codeclaims", &v1.CodeClaim{}),
		Domains: own("linkdomains", &v1.LinkDomain{}),
		Namespaces: health.Observe("namespaces", &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return namespaces.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
				return namespaces.Watch(ctx, options)
			},
		}),
	}, nil
}

// NewRESTClient returns a client for one API group, without client-go's limit of five requests a second.
func NewRESTClient(cfg *rest.Config, version schema.GroupVersion, register func(*runtime.Scheme) error) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := register(scheme); err != nil {
		return nil, err
	}
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	cfg.APIPath, cfg.GroupVersion = "/apis", &version
	cfg.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(cfg)
}
