package controllers

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/shortlink-operator/shortlink/internal/route"
)

// checkedDomain is the result of this replica's check of a LinkDomain.
type checkedDomain struct {
	uid        types.UID
	generation int64
	domain     *route.Domain
	// refusal says why the domain grants no codes. It is the zero Refusal if the domain is ready.
	refusal route.Refusal
	// hasHost is true if at least one host is assigned to the domain. Links that already have a code go on
	// working there, even while the domain grants no new ones.
	hasHost bool
}

// checkedDomains passes the domain reconciler's results to the link reconciler. Every replica checks every
// domain itself, so that no grant depends on a domain's status, which may be out of date or forged.
type checkedDomains struct {
	mu       sync.RWMutex
	byName   map[string]checkedDomain
	listener func(domain string)
}

func (d *checkedDomains) get(name string) (checkedDomain, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	found, ok := d.byName[name]
	return found, ok
}

func (d *checkedDomains) onChange(listener func(domain string)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.listener = listener
}

// set records a result, and tells the listener if it has changed. The zero checkedDomain means that the
// domain was deleted.
func (d *checkedDomains) set(name string, next checkedDomain) {
	d.mu.Lock()
	last := d.byName[name]
	if d.byName == nil {
		d.byName = map[string]checkedDomain{}
	}
	d.byName[name] = next
	if next.domain == nil {
		delete(d.byName, name)
	}
	listener := d.listener
	d.mu.Unlock()

	// The pointers differ after every check, so leave them out. uid and generation show whether the spec changed.
	last.domain, next.domain = nil, nil
	if listener != nil && (last != next || next == checkedDomain{}) {
		listener(name)
	}
}
