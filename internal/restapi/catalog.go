package restapi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// catalog caches the links, claims, domains and namespaces, which it watches with the process's own
// account. It is a resolve.Catalog. All requests share its objects, so they must not be changed.
type catalog struct {
	client                                   *rest.RESTClient
	links, claims, namespaces, domainObjects cache.SharedIndexInformer
	domainsSynced                            cache.InformerSynced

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
		c.links.SetTransform(watch.Reusing(c.links.GetStore(), strip)),
		c.claims.SetTransform(watch.Reusing(c.claims.GetStore(), strip)),
		c.namespaces.SetTransform(strip),
	)
}

// strip drops the largest of the fields that the API never reads.
func strip(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		meta.SetAnnotations(nil)
	}
	return object, nil
}

// follow keeps the catalog current until ctx ends.
func (c *catalog) follow(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range []cache.SharedIndexInformer{c.links, c.claims, c.namespaces, c.domainObjects} {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

func (c *catalog) hasSynced() bool {
	return c.links.HasSynced() && c.claims.HasSynced() && c.namespaces.HasSynced() && c.domainsSynced()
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

func (c *catalog) link(namespace, name string) *v1.ShortLink {
	return cached[v1.ShortLink](c.links, namespace+"/"+name)
}

func (c *catalog) linksIn(namespace string) []*v1.ShortLink {
	objects, _ := c.links.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // This fails only for an unknown index.
	links := make([]*v1.ShortLink, len(objects))
	for i, object := range objects {
		links[i] = object.(*v1.ShortLink)
	}
	return links
}

func (c *catalog) Claim(domain string, code resolve.Spelling) (resolve.Claim, bool) {
	claim := resolve.FindClaim(domain, code.Text, func(name string) *v1.CodeClaim { return cached[v1.CodeClaim](c.claims, name) })
	if claim == nil {
		return resolve.Claim{}, false
	}
	return resolve.ClaimOf(&claim.Spec), true
}

func (c *catalog) Link(id v1.LinkReference) (resolve.Link, bool) {
	if link := c.link(id.Namespace, id.Name); link != nil {
		return resolve.LinkOf(link), true
	}
	return resolve.Link{}, false
}

func (c *catalog) IsRetired(claim resolve.Claim) bool {
	return slices.ContainsFunc(c.linksIn(claim.Holder.Namespace), func(link *v1.ShortLink) bool { return claim.RetiredBy(&link.Spec) })
}

func (c *catalog) NamespaceLabels(name string) (labels.Set, bool) {
	if namespace := cached[metav1.PartialObjectMetadata](c.namespaces, name); namespace != nil {
		return namespace.Labels, true
	}
	return nil, false
}

// liveLink reads a link from the API server, for callers that cannot accept a cache that lags.
func (c *catalog) liveLink(ctx context.Context, namespace, name string) (*v1.ShortLink, error) {
	link := &v1.ShortLink{}
	return link, c.client.Get().Namespace(namespace).Resource(linkResource).Name(name).Do(ctx).Into(link)
}

func cached[T any](informer cache.SharedIndexInformer, key string) *T {
	object, _, _ := informer.GetStore().GetByKey(key) // A store in memory never fails.
	value, _ := object.(*T)
	return value
}
