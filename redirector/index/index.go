// Package index keeps, in memory, the table that the redirector answers from. It is built from
// watch events, and package resolve has the rules for reading it.
//
// Events may arrive in any order, and each changes only the entries of one link or claim. A code's
// standing is worked out at its first lookup after a change, so a change to a domain updates no link or claim.
package index

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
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
	// retired counts the links that have each code in their retiredCodes.
	retired map[retirement]int
	// blocks is changed under mu, and may be read without it.
	blocks atomic.Pointer[block.Set]

	directories directories
	// changes counts every change, and urgentChanges those to domains and blocks. They tell when to save a snapshot.
	changes, urgentChanges atomic.Uint64
	// policyChanged is the value that changes had after the last change to a domain, a namespace or a block.
	policyChanged uint64
}

// table holds a domain's claims by lookup key, apart by the kind of matching that they were made under.
type table struct{ exact, ignoreCase map[string]*Claim }

// codeKey is the lookup key of a domain's code under one kind of matching.
type codeKey struct {
	domain   string
	matching v1.CodeMatching
	key      string
}

// retirement is a code that a namespace has retired.
type retirement struct {
	namespace string
	codeKey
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
type Size struct{ Domains, Links, Claims, Blocks int }

// Size returns how much is indexed.
func (x *Index) Size() Size {
	x.mu.RLock()
	defer x.mu.RUnlock()
	size := Size{Domains: len(x.domains), Links: len(x.links), Blocks: len(x.Blocks().All())}
	for _, t := range x.tables {
		size.Claims += len(t.exact) + len(t.ignoreCase)
	}
	return size
}

// link returns the record that the index has for a link, or nil.
func (x *Index) link(id LinkID) *Link {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.links[id]
}

// ChangeLink replaces a link. In all the Change methods, before is nil for a new object, and after
// is nil for a deleted one.
func (x *Index) ChangeLink(before, after *Link) {
	x.directories.change(before, after)
	keysBefore, keysAfter := before.keys(), after.keys() // This can be slow, so redirects must not wait for it.
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes.Add(1)
	if before != nil {
		delete(x.links, before.ID)
		x.attachClaims(before.ID, keysBefore.granted, nil)
		x.countRetired(before.ID, keysBefore.retired, -1)
	}
	if after != nil {
		x.links[after.ID] = after
		x.attachClaims(after.ID, keysAfter.granted, after)
		x.countRetired(after.ID, keysAfter.retired, +1)
	}
}

// ChangeClaim replaces a claim.
func (x *Index) ChangeClaim(before, after *Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes.Add(1)
	if before != nil && before.id.Key != "" {
		delete(x.tableFor(before), before.id.Key)
		before.attach(nil) // Clicks that wait for the database point at the claim, and must not keep a link in memory too.
	}
	if after != nil && after.id.Key != "" {
		x.tableFor(after)[after.id.Key] = after
		link := x.links[after.holder()]
		if link == nil || link.domain != after.id.Domain || !code.Contains(link.granted, after.code, after.matching()) {
			link = nil
		}
		after.attach(link)
	}
}

// ChangeDomain replaces a domain.
func (x *Index) ChangeDomain(before, after *v1.LinkDomain) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.policyChanged = x.changes.Add(1)
	x.urgentChanges.Add(1)
	if after != nil {
		x.domains[after.Name] = route.NewDomain(after)
	} else if before != nil {
		delete(x.domains, before.Name)
	}
	x.hosts = route.AssignHosts(slices.Collect(maps.Values(x.domains)))
}

// SetBlocks replaces all blocks.
func (x *Index) SetBlocks(blocks *block.Set) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.policyChanged = x.changes.Add(1)
	x.urgentChanges.Add(1)
	x.blocks.Store(blocks)
}

// Blocks returns the blocks that are in force.
func (x *Index) Blocks() *block.Set { return x.blocks.Load() }

// ChangeNamespace replaces a namespace's labels.
func (x *Index) ChangeNamespace(before, after *metav1.PartialObjectMetadata) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.policyChanged = x.changes.Add(1)
	if after != nil {
		x.namespaces[after.Name] = after.Labels
	} else if before != nil {
		delete(x.namespaces, before.Name)
	}
}

// attachClaims points the claims that name a link, among those on the given codes, at its new record.
// That is nil if the link was removed.
func (x *Index) attachClaims(id LinkID, codes []codeKey, link *Link) {
	for _, c := range codes {
		if claim := x.tables[c.domain].under(c.matching)[c.key]; claim != nil && claim.holder() == id {
			claim.attach(link)
		}
	}
}

// countRetired adds delta to the count of each of a link's retired codes.
func (x *Index) countRetired(id LinkID, codes []codeKey, delta int) {
	for _, c := range codes {
		key := retirement{id.Namespace, c}
		if x.retired[key] += delta; x.retired[key] == 0 {
			delete(x.retired, key)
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
	return t.under(claim.matching())
}

// under returns the claims that were made under one kind of matching. t may be nil.
func (t *table) under(matching v1.CodeMatching) map[string]*Claim {
	switch {
	case t == nil:
		return nil
	case matching == v1.MatchIgnoreCase:
		return t.ignoreCase
	}
	return t.exact
}
