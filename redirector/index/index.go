// Package index keeps, in memory, the table that the redirector answers from. It is built from
// watch events, and package resolve has the rules for reading it.
//
// Events may arrive in any order, and each changes only the entries of one link or claim. A
// domain's policy is applied at each lookup, so a change to a domain updates no link or claim.
package index

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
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
	// retired counts the links that have each code in their retiredCodes.
	retired map[retirement]int

	directories directories
	// changes counts every change, and domainChanges those to domains. They tell when to save a snapshot.
	changes, domainChanges atomic.Uint64
}

// table holds a domain's claims by lookup key, apart by the kind of matching that they were made under.
type table struct{ exact, ignoreCase map[string]*Claim }

// retirement is a code that a namespace has retired, by its lookup key under one kind of matching.
type retirement struct {
	domain, namespace string
	matching          v1.CodeMatching
	key               string
}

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

// ChangeLink replaces a link. In all the Change methods, before is nil for a new object, and after
// is nil for a deleted one.
func (x *Index) ChangeLink(before, after *Link) {
	x.directories.change(before, after)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes.Add(1)
	if before != nil {
		delete(x.links, before.ID)
		x.attachClaims(before)
		x.countRetired(before, -1)
	}
	if after != nil {
		x.links[after.ID] = after
		x.attachClaims(after)
		x.countRetired(after, +1)
	}
}

// ChangeClaim replaces a claim.
func (x *Index) ChangeClaim(before, after *Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes.Add(1)
	if before != nil && before.id.Key != "" {
		delete(x.tableFor(before), before.id.Key)
	}
	if after != nil && after.id.Key != "" {
		x.tableFor(after)[after.id.Key] = after
		x.attach(after)
	}
}

// ChangeDomain replaces a domain.
func (x *Index) ChangeDomain(before, after *v1.LinkDomain) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes.Add(1)
	x.domainChanges.Add(1)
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
	x.changes.Add(1)
	if after != nil {
		x.namespaces[after.Name] = after.Labels
	} else if before != nil {
		delete(x.namespaces, before.Name)
	}
}

// attachClaims brings up to date the claims on the codes in a link's status, after the link was
// added or removed.
func (x *Index) attachClaims(link *Link) {
	if t := x.tables[link.domain]; t != nil {
		for _, c := range link.granted {
			x.attach(t.exact[code.Key(c, v1.MatchExact)])
			x.attach(t.ignoreCase[code.Key(c, v1.MatchIgnoreCase)])
		}
	}
}

// attach points a claim at the link that it names if that link is valid and owns the code, and
// otherwise at nothing. The claim may be nil.
func (x *Index) attach(claim *Claim) {
	if claim == nil {
		return
	}
	claim.link, claim.route, claim.declared = nil, route.Route{}, nil
	link := x.links[claim.holder()]
	if link != nil && link.Route != nil && resolve.Ownership(claim.forResolve(), link.forResolve()) == resolve.Served {
		claim.link, claim.route, claim.declared = link, *link.Route, link.declared
	}
}

// countRetired adds delta to the count of each of a link's retired codes.
func (x *Index) countRetired(link *Link, delta int) {
	for _, c := range link.retired {
		for _, matching := range []v1.CodeMatching{v1.MatchExact, v1.MatchIgnoreCase} {
			key := retirement{link.domain, link.ID.Namespace, matching, code.Key(c, matching)}
			if x.retired[key] += delta; x.retired[key] == 0 {
				delete(x.retired, key)
			}
		}
	}
}

// tableFor returns the map that a claim belongs in.
func (x *Index) tableFor(claim *Claim) map[string]*Claim {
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
