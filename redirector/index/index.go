// Package index turns watch events into the table that requests are answered from.
//
// It stores facts, never conclusions: whether a code is served is worked out at
// each lookup from the claim, the link, the domain and the namespace as they are
// then. So events may arrive in any order, and each changes one entry.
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
	slots      map[LinkID]*slot
	namespaces map[string]labels.Set
	retired    map[retirement]int
	links      int

	directories directories
}

// table holds a domain's claims by key. Each claim is matched as it was made,
// so links go on working even if the domain is re-created with another matching.
type table struct{ exact, ignoreCase map[string]*Claim }

// slot joins a link to the claims that name it, whichever arrives first.
type slot struct {
	link   *Link
	claims int
}

// retirement is a code that links of a namespace have retired, in any case.
type retirement struct{ domain, namespace, key string }

// New returns an empty Index.
func New() *Index {
	return &Index{
		domains:     map[string]*route.Domain{},
		tables:      map[string]*table{},
		slots:       map[LinkID]*slot{},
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
	size := Size{Domains: len(x.domains), Links: x.links}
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
		x.slot(before.ID).link = nil
		x.count(before, -1)
	}
	if after != nil {
		x.slot(after.ID).link = after
		x.count(after, +1)
	} else if before != nil {
		x.dropIfUnused(before.ID)
	}
}

// ChangeClaim replaces a claim.
func (x *Index) ChangeClaim(before, after *Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if before != nil && before.id.Key != "" {
		delete(x.claimsLike(before), before.id.Key)
		x.slot(before.holder).claims--
		x.dropIfUnused(before.holder)
	}
	if after != nil && after.id.Key != "" {
		x.claimsLike(after)[after.id.Key] = after
		after.slot = x.slot(after.holder)
		after.slot.claims++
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

func (x *Index) count(link *Link, delta int) {
	x.links += delta
	for _, c := range link.retired {
		key := retirement{link.domain, link.ID.Namespace, code.Key(c, v1.MatchIgnoreCase)}
		if x.retired[key] += delta; x.retired[key] == 0 {
			delete(x.retired, key)
		}
	}
}

func (x *Index) slot(id LinkID) *slot {
	s := x.slots[id]
	if s == nil {
		s = &slot{}
		x.slots[id] = s
	}
	return s
}

func (x *Index) dropIfUnused(id LinkID) {
	if *x.slots[id] == (slot{}) {
		delete(x.slots, id)
	}
}

func (x *Index) claimsLike(claim *Claim) map[string]*Claim {
	t := x.tables[claim.id.Domain]
	if t == nil {
		t = &table{exact: map[string]*Claim{}, ignoreCase: map[string]*Claim{}}
		x.tables[claim.id.Domain] = t
	}
	if claim.matching == v1.MatchIgnoreCase {
		return t.ignoreCase
	}
	return t.exact
}
