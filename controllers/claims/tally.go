package claims

import (
	"sync"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// Tally keeps running totals over the cached claims, so that nothing has to scan them all.
type Tally struct {
	stride int64

	mu sync.Mutex
	// namespaces and matchings count a domain's claims by their namespace and by their codeMatching.
	namespaces map[inDomain[string]]int
	matchings  map[inDomain[v1.CodeMatching]]int
	// highest is the highest claimed number of each shard. It stays when that claim is deleted.
	highest map[inDomain[int64]]int64
}

type inDomain[T comparable] struct {
	domain string
	value  T
}

func newTally(stride int) *Tally {
	return &Tally{
		stride:     int64(stride),
		namespaces: map[inDomain[string]]int{},
		matchings:  map[inDomain[v1.CodeMatching]]int{},
		highest:    map[inDomain[int64]]int64{},
	}
}

// Highest returns the highest number of a shard that any claim has had, or -1.
func (t *Tally) Highest(domain string, shard int) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n, ok := t.highest[inDomain[int64]{domain, int64(shard)}]; ok {
		return n
	}
	return -1
}

// Uses reports whether a domain has claims that were made under matching.
func (t *Tally) Uses(domain string, matching v1.CodeMatching) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.matchings[inDomain[v1.CodeMatching]{domain, matching}] > 0
}

func (t *Tally) claimsInNamespace(domain, namespace string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.namespaces[inDomain[string]{domain, namespace}]
}

// count adds a claim, or with a delta of -1 removes it. It reports whether that
// changed what Uses returns.
func (t *Tally) count(claim *v1.CodeClaim, delta int) (usesChanged bool) {
	if claim == nil || !code.Binding(claim) {
		return false
	}
	spec := &claim.Spec
	t.mu.Lock()
	defer t.mu.Unlock()
	if spec.Number != nil {
		shard := inDomain[int64]{spec.Domain, *spec.Number % t.stride}
		t.highest[shard] = max(t.highest[shard], *spec.Number)
	}
	add(t.namespaces, inDomain[string]{spec.Domain, spec.Link.Namespace}, delta)
	return add(t.matchings, inDomain[v1.CodeMatching]{spec.Domain, spec.CodeMatching}, delta)
}

// add changes a count by delta, and reports whether it went from zero or to zero.
func add[K comparable](counts map[K]int, key K, delta int) bool {
	counts[key] += delta
	if counts[key] == 0 {
		delete(counts, key)
		return true
	}
	return counts[key] == delta
}
