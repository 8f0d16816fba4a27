// Package index turns watch events into the table that requests are answered from.
//
// Events may arrive in any order, and each changes only the entries of one link or
// claim. Policy is applied at each lookup, so a change to a domain touches neither.
package index

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Index is the lookup table. It is safe for concurrent use.
type Index struct {
	mu         sync.RWMutex
	domains    map[string]*route.Domain
	hosts      map[string]*route.Domain
	tables     map[string]*table // by domain name
	links      map[LinkID]*Link
	namespaces map[string]labels.Set
	retired    map[retirement]int

	directories directories
}

// table holds a domain's claims by key. Each claim is matched as it was made,
// so links go on working even if the domain is re-created with another matching.
type table struct{ exact, ignoreCase map[string]*Claim }

// retirement is a code that links of a namespace have retired, in any case.
type retirement struct{ domain, namespace, key string }

// New returns an empty Index.
func New() *Index {
	return &Index{
		domains:     map[string]*route.Domain{},
		tables:      map[string]*table{},
		links:       map[LinkID]*Link{},
		namespaces:  map[string]labels.Set{},
		retired:     map[retirement]int{},
		directories: directories{byDomain: map[string]*directory{}},
	}
}

// Size counts what is indexed.
type Size struct{ Domains, Links, Claims int }

// Size returns how much is indexed.
func (x *Index) Size() Size {
	x.mu.RLock()
	defer x.mu.RUnlock()
	size := Size{Domains: len(x.domains), Links: len(x.links)}
	for _, t := range x.tables {
		size.Claims += len(t.exact) + len(t.ignoreCase)
	}
	return size
}

// ChangeLink replaces a link. Here and below, nil stands for an absent object.
func (x *Index) ChangeLink(before, after *Link) {
	x.directories.change(before, after)
	x.mu.Lock()
	defer x.mu.Unlock()
	if before != nil {
		delete(x.links, before.ID)
		x.update(before, -1)
	}
	if after != nil {
		x.links[after.ID] = after
		x.update(after, +1)
	}
}

// ChangeClaim replaces a claim.
func (x *Index) ChangeClaim(before, after *Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if before != nil && before.id.Key != "" {
		delete(x.claimsLike(before), before.id.Key)
	}
	if after != nil && after.id.Key != "" {
		x.claimsLike(after)[after.id.Key] = after
		x.join(after)
	}
}

// ChangeDomain replaces a domain.
func (x *Index) ChangeDomain(before, after *v1.LinkDomain) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if after != nil {
		x.domains[after.Name] = route.NewDomain(after)
	} else if before != nil {
		delete(x.domains, before.Name)
	}
	x.hosts = route.AssignHosts(slices.Collect(maps.Values(x.domains)))
}

// ChangeNamespace replaces a namespace's labels.
func (x *Index) ChangeNamespace(before, after *metav1.PartialObjectMetadata) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if after != nil {
		x.namespaces[after.Name] = after.Labels
	} else if before != nil {
		delete(x.namespaces, before.Name)
	}
}

// update follows a link's coming, or with a delta of -1 its going.
func (x *Index) update(link *Link, delta int) {
	if t := x.tables[link.domain]; t != nil {
		for _, c := range link.served {
			x.join(t.exact[code.Key(c, v1.MatchExact)])
			x.join(t.ignoreCase[code.Key(c, v1.MatchIgnoreCase)])
		}
	}
	for _, c := range link.retired {
		key := retirement{link.domain, link.ID.Namespace, code.Key(c, v1.MatchIgnoreCase)}
		if x.retired[key] += delta; x.retired[key] == 0 {
			delete(x.retired, key)
		}
	}
}

// join points a claim at the link that it names, if that is in the claim's domain
// and its status lists the code. A status alone, forged or stale, takes nothing from anyone.
func (x *Index) join(claim *Claim) {
	if claim == nil {
		return
	}
	claim.link, claim.route, claim.declared = nil, route.Route{}, nil
	if link := x.links[claim.holder()]; link != nil && link.Route != nil && link.domain == claim.id.Domain && claim.among(link.served) && !claim.among(link.retired) {
		claim.link, claim.route, claim.declared = link, *link.Route, link.declared
	}
}

func (x *Index) claimsLike(claim *Claim) map[string]*Claim {
	t := x.tables[claim.id.Domain]
	if t == nil {
		t = &table{exact: map[string]*Claim{}, ignoreCase: map[string]*Claim{}}
		x.tables[claim.id.Domain] = t
	}
	if claim.ignoreCase {
		return t.ignoreCase
	}
	return t.exact
}
