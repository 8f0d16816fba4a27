package controllers

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/shortlink-operator/shortlink/internal/route"
)

// verdict is a domain as this replica has judged it.
type verdict struct {
	uid        types.UID
	generation int64
	domain     *route.Domain
	// refusal is why the domain grants nothing, or the zero Refusal.
	refusal route.Refusal
	// serves is true if the domain has a host, on which granted links go on working.
	serves bool
}

// verdicts passes judged domains from the domain reconciler to the link
// reconciler. Every replica judges every domain for itself, so that no grant
// rests on a status, which may be late or forged.
type verdicts struct {
	mu       sync.RWMutex
	byName   map[string]verdict
	listener func(domain string)
}

func (v *verdicts) get(name string) (verdict, bool) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	found, ok := v.byName[name]
	return found, ok
}

func (v *verdicts) onChange(listener func(domain string)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.listener = listener
}

// set records a verdict. The zero verdict says that the domain is gone.
func (v *verdicts) set(name string, next verdict) {
	v.mu.Lock()
	last := v.byName[name]
	if v.byName == nil {
		v.byName = map[string]verdict{}
	}
	v.byName[name] = next
	if next.domain == nil {
		delete(v.byName, name)
	}
	listener := v.listener
	v.mu.Unlock()

	last.domain, next.domain = nil, nil // follows from uid and generation
	if listener != nil && (last != next || next == verdict{}) {
		listener(name)
	}
}
