package index

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// Follower keeps an Index up to date by watching the API server. While the API server is down, the
// index stays as it was.
type Follower struct {
	informers []cache.SharedInformer
	synced    []cache.InformerSynced
}

// NewFollower prepares the informers for x. It makes no request.
func NewFollower(cfg *rest.Config, x *Index, health *watch.Health) (*Follower, error) {
	sources, err := watch.NewSources(cfg, health)
	if err != nil {
		return nil, err
	}
	f := &Follower{}
	return f, errors.Join(
		f.add(sources.Links, &v1.ShortLink{}, watch.Handler(x.ChangeLink)),
		f.add(sources.Claims, &v1.CodeClaim{}, watch.Handler(x.ChangeClaim)),
		f.add(sources.Domains, &v1.LinkDomain{}, watch.Handler(x.ChangeDomain)),
		f.add(sources.Namespaces, &metav1.PartialObjectMetadata{}, watch.Handler(x.ChangeNamespace)),
	)
}

// Run watches until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range f.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

// HasSynced reports whether the index holds every object that existed when Run began.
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
	if err := informer.SetTransform(watch.Reusing(informer.GetStore(), Compact)); err != nil {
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
