package watch

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
)

// Blocks follows the cluster's LinkBlocks. A cluster without their CRD has none. While they cannot be
// read, the last ones stay in force.
type Blocks struct {
	sources *Sources
	current atomic.Pointer[block.Set]
	synced  atomic.Bool

	// mu is held while listeners are called, so that each hears of every change once, and in order.
	mu        sync.Mutex
	listeners []func(*block.Set)
}

// NewBlocks prepares the watch. It makes no request.
func NewBlocks(sources *Sources) *Blocks { return &Blocks{sources: sources} }

// Current returns the blocks that are in force.
func (b *Blocks) Current() *block.Set { return b.current.Load() }

// HasSynced reports whether the blocks have been read once, and the listeners have been told.
func (b *Blocks) HasSynced() bool { return b.synced.Load() }

// OnChange calls listener with the blocks as soon as they are known, and again after every change.
func (b *Blocks) OnChange(listener func(*block.Set)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners = append(b.listeners, listener); b.HasSynced() {
		listener(b.Current())
	}
}

// Run watches until ctx ends.
func (b *Blocks) Run(ctx context.Context) {
	optional{
		resource: resource{client: b.sources.Client, group: ownGroup, name: "linkblocks", empty: &v1.LinkBlock{}},
		health:   b.sources.health,
		present:  b.follow,
		absent: func() {
			if !b.HasSynced() || b.Current() != nil {
				b.publish(nil)
			}
		},
	}.run(ctx)
}

// follow builds a new Set after each change. Changes that arrive meanwhile share the next one.
func (b *Blocks) follow(ctx context.Context, informer cache.SharedInformer) {
	changed := make(chan struct{}, 1)
	keepOnly(informer, keepBlock, func(_, _ *v1.LinkBlock) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { informer.RunWithContext(ctx) })
	cache.WaitFor(ctx, "", informer.HasSyncedChecker())
	for ctx.Err() == nil {
		var blocks []*v1.LinkBlock
		for _, object := range informer.GetStore().List() {
			blocks = append(blocks, object.(*v1.LinkBlock))
		}
		b.publish(block.NewSet(blocks))
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (b *Blocks) publish(blocks *block.Set) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current.Store(blocks)
	for _, listener := range b.listeners {
		listener(blocks)
	}
	b.synced.Store(true)
}

// keepBlock keeps the managed fields too, so that the controller can log who wrote the block.
func keepBlock(object *v1.LinkBlock) *v1.LinkBlock {
	kept := &v1.LinkBlock{ObjectMeta: keepMeta(&object.ObjectMeta), Spec: object.Spec}
	kept.ManagedFields = object.ManagedFields
	return kept
}
