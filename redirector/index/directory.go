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

	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// directories holds the links that have spec.listed set, by domain. It has its own lock, so that a
// search never holds up a redirect.
type directories struct {
	mu       sync.Mutex
	byDomain map[string]*directory
}

type directory struct {
	listings map[LinkID]*listing
	// sorted returns the listings in order. A change sets it to nil, and the next search sorts again.
	sorted func() []*listing
}

// listing is a link with its text normalised for searching. It is not changed once it is made.
type listing struct {
	link                       *Link
	codes, description, target string
}

// Search yields the listed links that a domain serves and that match a query, ordered by code.
// A link matches if each word of the query is in one of its codes, its description or, while that
// is public, its target. Search takes the index's lock for one link at a time.
func (x *Index) Search(domain *route.Domain, query string, now time.Time) iter.Seq[Match] {
	words := strings.Fields(forSearch(query))
	return func(yield func(Match) bool) {
		for _, l := range x.directories.sorted(domain.Name) {
			if !l.matches(words, now) {
				continue
			}
			if match := x.firstServed(domain, l.link); match.Standing == Served && !yield(match) {
				return
			}
		}
	}
}

// firstServed returns the match for the first of a link's codes that is served, if there is one.
func (x *Index) firstServed(domain *route.Domain, link *Link) Match {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, c := range link.granted {
		// An edit may have replaced the record since the search began, so links are compared by name.
		if claim, standing := x.find(domain, resolve.Spell(c)); standing == resolve.Served {
			if current, served := x.serving(claim); current.ID == link.ID && current.listed {
				return claim.match(current, served, Redirect, "")
			}
		}
	}
	return Match{}
}

func (l *listing) matches(words []string, now time.Time) bool {
	// If searches matched a hidden target, it could be guessed letter by letter.
	showsTarget := resolve.ShowsTargets(l.link.Route, now)
	for _, word := range words {
		if !strings.Contains(l.codes, word) && !strings.Contains(l.description, word) &&
			(!showsTarget || !strings.Contains(l.target, word)) {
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
		dir.listings[after.ID], dir.sorted = newListing(after), nil
	}
}

func newListing(link *Link) *listing {
	location := link.Route.MainTarget().Location
	return &listing{
		link:        link,
		codes:       forSearch(strings.Join(link.granted, " ")),
		description: forSearch(link.Description),
		target:      forSearch(location + " " + target.Unescape(location)),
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
				return cmp.Or(strings.Compare(a.codes, b.codes), strings.Compare(a.link.granted[0], b.link.granted[0]))
			})
			return listings
		})
	}
	sorted := dir.sorted
	d.mu.Unlock()
	return sorted() // Sorting happens outside the lock, so that changes do not wait for it.
}

func (l *Link) isListable() bool { return l != nil && l.listed && l.Route != nil && len(l.granted) > 0 }

// forSearch normalises text, so that a search ignores case and the way that accents are encoded.
func forSearch(text string) string { return norm.NFC.String(strings.ToLower(text)) }
