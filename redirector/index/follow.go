package index

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// Follower keeps an Index up to date by watching the API server. While the API server is down, the
// index stays as it was.
type Follower struct {
	index     *Index
	keeper    *watch.Keeper[Link, Claim]
	blocks    *watch.Blocks
	informers []cache.SharedInformer
	synced    []cache.InformerSynced
	// copying is held while a link or a namespace is copied from the keeper to the index. An informer and
	// the keeper both ask for that, and an older state must not overwrite a newer one.
	copying sync.Mutex
}

// NewFollower prepares the informers for x. It makes no request.
func NewFollower(cfg *rest.Config, x *Index, health *watch.Health) (*Follower, error) {
	sources, err := watch.NewSources(cfg, health)
	if err != nil {
		return nil, err
	}
	f := &Follower{index: x, blocks: watch.NewBlocks(sources)}
	f.blocks.OnChange(x.SetBlocks)
	f.keeper = watch.NewKeeper(sources, watch.Records[Link, Claim]{
		Link: NewLink, Stub: (*Link).stub, LinkBytes: func(l *Link) int { return int(l.bytes) }, LinkChanged: f.copyLink,
		Claim: NewClaim, ClaimBytes: (*Claim).bytes, NamespaceChanged: f.copyNamespace,
	})
	return f, errors.Join(
		f.add(sources.Links, &v1.ShortLink{}, watch.Handler(func(before, after *Link) { f.copyLink(cmp.Or(after, before)) })),
		f.add(sources.Claims, &v1.CodeClaim{}, watch.Handler(x.ChangeClaim)),
		f.add(sources.Domains, &v1.LinkDomain{}, watch.Handler(x.ChangeDomain)),
		f.add(sources.Namespaces, &metav1.PartialObjectMetadata{}, watch.Handler(func(before, after *metav1.PartialObjectMetadata) {
			f.copyNamespace(cmp.Or(after, before).Name)
		})),
	)
}

// Run watches until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range f.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Go(func() { f.blocks.Run(ctx) })
	f.keeper.Run(ctx)
	running.Wait()
}

// HasSynced reports whether the index holds every object that existed when Run began.
func (f *Follower) HasSynced() bool {
	for _, synced := range f.synced {
		if !synced() {
			return false
		}
	}
	return f.blocks.HasSynced() && f.keeper.HasAllLabels()
}

// ShareBlocks gives the cluster's blocks to another index too, as soon as they are known. That is long before
// all links are. It does not keep the index in memory.
func (f *Follower) ShareBlocks(other *Index) {
	pointer := weak.Make(other)
	f.blocks.OnChange(func(blocks *block.Set) {
		if x := pointer.Value(); x != nil {
			x.SetBlocks(blocks)
		}
	})
}

// Usage returns how much memory the index takes, and how much it may.
func (f *Follower) Usage() watch.Usage { return f.keeper.Usage() }

// Reserve sets memory aside for another use until ctx ends. Large links are evicted if they leave too little.
// If that is not enough, it calls revoke, which must free the memory.
func (f *Follower) Reserve(ctx context.Context, bytes int, revoke func()) {
	f.keeper.Reserve(ctx, bytes, revoke)
}

// copyLink gives the index the keeper's present record of a link, which is a stub if it is evicted.
func (f *Follower) copyLink(changed *Link) {
	f.copying.Lock()
	defer f.copying.Unlock()
	after, _ := f.keeper.Link(changed.ID)
	if before := f.index.link(changed.ID); before != after {
		f.index.ChangeLink(before, after)
	}
}

func (f *Follower) copyNamespace(name string) {
	f.copying.Lock()
	defer f.copying.Unlock()
	labels, known := f.keeper.NamespaceLabels(name)
	namespace := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	if known {
		f.index.ChangeNamespace(nil, namespace)
	} else {
		f.index.ChangeNamespace(namespace, nil)
	}
}

func (f *Follower) add(source cache.ListerWatcher, object runtime.Object, handler cache.ResourceEventHandler) error {
	informer := cache.NewSharedInformer(source, object, 0)
	if err := f.keeper.Manage(object, informer); err != nil {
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
