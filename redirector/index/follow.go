package index

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// Follower keeps an Index in step with the API server. When that is away, the
// index stays as it was.
type Follower struct {
	informers []cache.SharedInformer
	synced    []cache.InformerSynced
}

// NewFollower prepares the informers for x. It makes no request.
func NewFollower(cfg *rest.Config, x *Index, health *watch.Health) (*Follower, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1 // or a paged list crawls at five pages a second
	kinds, err := newRESTClient(cfg)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	own := func(resource string) *cache.ListWatch {
		return health.Observe(resource, cache.NewListWatchFromClient(kinds, resource, metav1.NamespaceAll, fields.Everything()))
	}
	namespaces := metadataClient.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	namespaceSource := health.Observe("namespaces", &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return namespaces.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			return namespaces.Watch(ctx, options)
		},
	})

	f := &Follower{}
	return f, errors.Join(
		f.add(own("shortlinks"), &v1.ShortLink{}, watch.Handler(x.ChangeLink)),
		f.add(own("codeclaims"), &v1.CodeClaim{}, watch.Handler(x.ChangeClaim)),
		f.add(own("linkdomains"), &v1.LinkDomain{}, watch.Handler(x.ChangeDomain)),
		f.add(namespaceSource, &metav1.PartialObjectMetadata{}, watch.Handler(x.ChangeNamespace)),
	)
}

// Run follows until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range f.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

// HasSynced reports whether the index holds all that existed at the start.
func (f *Follower) HasSynced() bool {
	for _, synced := range f.synced {
		if !synced() {
			return false
		}
	}
	return true
}

func (f *Follower) add(source cache.ListerWatcher, object runtime.Object, handler cache.ResourceEventHandler) error {
	informer := cache.NewSharedInformer(source, object, 0)
	if err := informer.SetTransform(Compact); err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(handler)
	if err != nil {
		return err
	}
	// The informer's own HasSynced is true before its handler has seen everything.
	f.informers, f.synced = append(f.informers, informer), append(f.synced, registration.HasSynced)
	return nil
}

func newRESTClient(cfg *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	cfg = rest.CopyConfig(cfg)
	cfg.APIPath, cfg.GroupVersion = "/apis", &v1.GroupVersion
	cfg.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(cfg)
}
