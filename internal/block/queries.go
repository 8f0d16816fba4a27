package block

import (
	"cmp"
	"slices"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// queries holds the URL entries for one path. They differ in the parameters that they ask for.
type queries struct {
	// always is the block of an entry that has no query.
	always *v1.LinkBlock
	// byPair has a key for every parameter of the other entries, and each entry under just one of its own.
	byPair map[target.Fingerprint][]queryEntry
}

// queryEntry matches a query that has all of its parameters, with their values.
type queryEntry struct {
	pairs []target.Fingerprint
	block *v1.LinkBlock
}

func (q *queries) add(query string, block *v1.LinkBlock) {
	entry := queryEntry{block: block}
	for param := range target.Params(query) {
		if param.Raw != "" {
			entry.pairs = append(entry.pairs, param.Pair)
		}
	}
	if len(entry.pairs) == 0 {
		q.always = cmp.Or(q.always, block)
		return
	}
	if q.byPair == nil {
		q.byPair = map[target.Fingerprint][]queryEntry{}
	}
	for _, pair := range entry.pairs {
		if _, known := q.byPair[pair]; !known {
			q.byPair[pair] = nil
		}
	}
	// Many entries may share a parameter, as forms of one service do. The rarest keeps the lists short.
	rarest := slices.MinFunc(entry.pairs, func(a, b target.Fingerprint) int { return cmp.Compare(len(q.byPair[a]), len(q.byPair[b])) })
	q.byPair[rarest] = append(q.byPair[rarest], entry)
}

// match reads a query once, and tries each entry at most once, however often a visitor repeats a parameter.
func (q *queries) match(query string) *v1.LinkBlock {
	if q.always != nil || len(q.byPair) == 0 {
		return q.always
	}
	present := make([]target.Fingerprint, 0, 16)
	for param := range target.Params(query) {
		if _, matters := q.byPair[param.Pair]; matters {
			present = append(present, param.Pair)
		}
	}
	slices.Sort(present)
	present = slices.Compact(present)
	isAbsent := func(pair target.Fingerprint) bool {
		_, found := slices.BinarySearch(present, pair)
		return !found
	}
	var first *v1.LinkBlock
	for _, pair := range present {
		for _, entry := range q.byPair[pair] {
			// Fingerprints differ between processes, so their order must not decide which block is named.
			if !slices.ContainsFunc(entry.pairs, isAbsent) && (first == nil || entry.block.Name < first.Name) {
				first = entry.block
			}
		}
	}
	return first
}
