package restapi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// catalog is what the process's own account reads. Its objects are shared: change none.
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

// strip drops the bulk of what is never read.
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

// domain, like the other lookups, returns nil for what is absent.
func (c *catalog) domain(name string) *route.Domain {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.domains[name]
}

func (c *catalog) domainAt(host string) *route.Domain {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.hosts[host]
}

func (c *catalog) link(namespace, name string) *v1.ShortLink {
	return cached[v1.ShortLink](c.links, namespace+"/"+name)
}

func (c *catalog) namespace(name string) *metav1.PartialObjectMetadata {
	return cached[metav1.PartialObjectMetadata](c.namespaces, name)
}

func (c *catalog) linksIn(namespace string) ([]*v1.ShortLink, error) {
	objects, err := c.links.GetIndexer().ByIndex(cache.NamespaceIndex, namespace)
	links := make([]*v1.ShortLink, len(objects))
	for i, object := range objects {
		links[i] = object.(*v1.ShortLink)
	}
	return links, err
}

// liveLink asks the API server, for where a lagging cache would give a wrong answer.
func (c *catalog) liveLink(ctx context.Context, namespace, name string) (*v1.ShortLink, error) {
	link := &v1.ShortLink{}
	return link, c.client.Get().Namespace(namespace).Resource(linkResource).Name(name).Do(ctx).Into(link)
}

func cached[T any](informer cache.SharedIndexInformer, key string) *T {
	object, _, _ := informer.GetStore().GetByKey(key) // a store in memory never fails
	value, _ := object.(*T)
	return value
}
