package index

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// directories holds the links that ask to be listed. It has a lock of its own,
// which no redirect takes.
type directories struct {
	mu       sync.Mutex
	byDomain map[string]*directory
}

type directory struct {
	listings map[LinkID]*listing
	// sorted is made by the first search after a change.
	sorted func() []*listing
}

// listing is a link with its text folded for searching. It never changes.
type listing struct {
	link                       *Link
	codes, description, target string
}

// Search yields, in the order of their codes, the listed links that a domain
// serves and that have every word of query in a code, the description or, if
// they are active, the target. It takes the index's lock for one link at a time.
func (x *Index) Search(domain *route.Domain, query string, now time.Time) iter.Seq[Match] {
	words := strings.Fields(fold(query))
	return func(yield func(Match) bool) {
		for _, l := range x.directories.sorted(domain.Name) {
			if !l.has(words, now) {
				continue
			}
			if match := x.firstServed(domain, l.link); match.Standing == Served && !yield(match) {
				return
			}
		}
	}
}

func (x *Index) firstServed(domain *route.Domain, link *Link) Match {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, c := range link.served {
		// By name, or a link would drop out for a moment at every edit.
		if match := x.match(domain, c); match.Standing == Served && match.Link.ID == link.ID && match.Link.listed {
			return match
		}
	}
	return Match{}
}

func (l *listing) has(words []string, now time.Time) bool {
	state, _ := l.link.Route.State(now)
	for _, word := range words {
		// A hidden target must not be guessable letter by letter.
		if !strings.Contains(l.codes, word) && !strings.Contains(l.description, word) &&
			(state != route.Redirecting || !strings.Contains(l.target, word)) {
			return false
		}
	}
	return true
}

func (d *directories) change(before, after *Link) {
	if !before.isListable() && !after.isListable() {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if before.isListable() {
		dir := d.byDomain[before.domain]
		delete(dir.listings, before.ID)
		if dir.sorted = nil; len(dir.listings) == 0 {
			delete(d.byDomain, before.domain)
		}
	}
	if after.isListable() {
		dir := d.byDomain[after.domain]
		if dir == nil {
			dir = &directory{listings: map[LinkID]*listing{}}
			d.byDomain[after.domain] = dir
		}
		dir.listings[after.ID], dir.sorted = &listing{
			link:        after,
			codes:       fold(strings.Join(after.served, " ")),
			description: fold(after.Description),
			target:      fold(after.mainTarget() + " " + target.Unescape(after.mainTarget())),
		}, nil
	}
}

func (d *directories) sorted(domain string) []*listing {
	d.mu.Lock()
	dir := d.byDomain[domain]
	if dir == nil {
		d.mu.Unlock()
		return nil
	}
	if dir.sorted == nil {
		listings := slices.AppendSeq(make([]*listing, 0, len(dir.listings)), maps.Values(dir.listings))
		dir.sorted = sync.OnceValue(func() []*listing {
			slices.SortFunc(listings, func(a, b *listing) int {
				return cmp.Or(strings.Compare(a.codes, b.codes), strings.Compare(a.link.served[0], b.link.served[0]))
			})
			return listings
		})
	}
	sorted := dir.sorted
	d.mu.Unlock()
	return sorted() // outside the lock, so that changes do not wait for it
}

func (l *Link) isListable() bool { return l != nil && l.listed && l.Route != nil && len(l.served) > 0 }

func fold(text string) string { return norm.NFC.String(strings.ToLower(text)) }
