package restapi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// catalog caches the links, claims, domains, blocks and namespaces, which it watches with the process's own
// account. It is a resolve.Catalog. All requests share its objects, so they must not be changed.
type catalog struct {
	client                                   *rest.RESTClient
	keeper                                   *watch.Keeper[v1.ShortLink, v1.CodeClaim]
	links, claims, namespaces, domainObjects cache.SharedIndexInformer
	blocks                                   *watch.Blocks
	domainsSynced                            cache.InformerSynced
	// synced stays true once the catalog has been complete.
	synced atomic.Bool

	mu             sync.RWMutex
	domains, hosts map[string]*route.Domain
}

func newCatalog(cfg *rest.Config, health *watch.Health) (*catalog, error) {
	sources, err := watch.NewSources(cfg, health)
	if err != nil {
		return nil, err
	}
	c := &catalog{
		client:        sources.Client,
		blocks:        watch.NewBlocks(sources),
		keeper:        watch.NewKeeper(sources, records),
		links:         cache.NewSharedIndexInformer(sources.Links, &v1.ShortLink{}, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}),
		claims:        cache.NewSharedIndexInformer(sources.Claims, &v1.CodeClaim{}, 0, nil),
		domainObjects: cache.NewSharedIndexInformer(sources.Domains, &v1.LinkDomain{}, 0, nil),
		namespaces:    cache.NewSharedIndexInformer(sources.Namespaces, &metav1.PartialObjectMetadata{}, 0, nil),
		domains:       map[string]*route.Domain{},
	}
	registration, err := c.domainObjects.AddEventHandler(watch.Handler(c.changeDomain))
	if err != nil {
		return nil, err
	}
	// The informer's own HasSynced is true before its handler has seen everything.
	c.domainsSynced = registration.HasSynced
	return c, errors.Join(
		c.keeper.Manage(&v1.ShortLink{}, c.links),
		c.keeper.Manage(&v1.CodeClaim{}, c.claims),
		c.keeper.Manage(&v1.LinkDomain{}, c.domainObjects),
		c.keeper.Manage(&metav1.PartialObjectMetadata{}, c.namespaces),
	)
}

// follow keeps the catalog current until ctx ends.
func (c *catalog) follow(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range []cache.SharedIndexInformer{c.links, c.claims, c.namespaces, c.domainObjects} {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Go(func() { c.blocks.Run(ctx) })
	c.keeper.Run(ctx)
	running.Wait()
}

func (c *catalog) hasSynced() bool {
	if !c.synced.Load() && c.links.HasSynced() && c.claims.HasSynced() && c.namespaces.HasSynced() && c.domainsSynced() &&
		c.blocks.HasSynced() && c.keeper.HasAllLabels() {
		c.synced.Store(true)
	}
	return c.synced.Load()
}

func (c *catalog) changeDomain(before, after *v1.LinkDomain) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if after != nil {
		c.domains[after.Name] = route.NewDomain(after)
	} else if before != nil {
		delete(c.domains, before.Name)
	}
	c.hosts = route.AssignHosts(slices.Collect(maps.Values(c.domains)))
}

// domain returns a domain by name, or nil.
func (c *catalog) domain(name string) *route.Domain {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.domains[name]
}

// domainAt returns the domain that serves a host, or nil.
func (c *catalog) domainAt(host string) *route.Domain {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.hosts[host]
}

// linksIn returns the links of a namespace, with a stub for each that is evicted.
func (c *catalog) linksIn(namespace string) []*v1.ShortLink {
	objects, _ := c.links.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // This fails only for an unknown index.
	links := make([]*v1.ShortLink, 0, len(objects))
	for _, object := range objects {
		link := object.(*v1.ShortLink)
		if link.Spec.Target == "" && link.Spec.TargetRef == nil { // The informer has only the stub of a large link.
			link, _ = c.keeper.Link(referenceTo(link))
		}
		if link != nil {
			links = append(links, link)
		}
	}
	return links
}

func referenceTo(link *v1.ShortLink) v1.LinkReference {
	return v1.LinkReference{Namespace: link.Namespace, Name: link.Name}
}

func (c *catalog) Claim(domain string, code resolve.Spelling) (resolve.Claim, bool) {
	claim := resolve.FindClaim(domain, code.Text, func(name string) *v1.CodeClaim { return watch.Stored[v1.CodeClaim](c.claims.GetStore(), name) })
	if claim == nil {
		return resolve.Claim{}, false
	}
	return resolve.ClaimOf(&claim.Spec), true
}

func (c *catalog) Link(id v1.LinkReference) (resolve.Link, bool) {
	object, tooLarge := c.keeper.Link(id)
	if object == nil {
		return resolve.Link{}, false
	}
	link := resolve.LinkOf(object)
	link.TooLarge = tooLarge
	return link, true
}

func (c *catalog) IsRetired(claim resolve.Claim) bool {
	return slices.ContainsFunc(c.linksIn(claim.Holder.Namespace), func(link *v1.ShortLink) bool { return claim.RetiredBy(&link.Spec) })
}

func (c *catalog) NamespaceLabels(name string) (labels.Set, bool) {
	return c.keeper.NamespaceLabels(name)
}

func (c *catalog) Blocks() *block.Set { return c.blocks.Current() }

// liveLink reads a link from the API server, for callers that cannot accept a cache that lags.
func (c *catalog) liveLink(ctx context.Context, namespace, name string) (*v1.ShortLink, error) {
	link := &v1.ShortLink{}
	return link, c.client.Get().Namespace(namespace).Resource(linkResource).Name(name).Do(ctx).Into(link)
}
