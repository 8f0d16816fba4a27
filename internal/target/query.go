package target

import (
	"iter"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// JoinQuery adds a visitor's raw query to location, after the target's own query and before its fragment.
// Both queries keep their order, their repeated parameters and their encoding. Where both have a
// parameter, policy decides which is kept.
func JoinQuery(location, query string, policy v1.QueryPolicy) string {
	if query == "" || policy == v1.QueryDrop {
		return location
	}
	head, fragment := location, ""
	if hash := strings.IndexByte(location, '#'); hash >= 0 {
		head, fragment = location[:hash], location[hash:]
	}
	base, own, _ := strings.Cut(head, "?")
	if policy == v1.QueryOverride {
		own = without(own, query)
	} else if query = without(query, own); query == "" {
		return location
	}

	joined := make([]byte, 0, len(location)+len(query)+1)
	joined = append(append(append(joined, base...), '?'), own...)
	if own != "" && !strings.HasSuffix(own, "&") {
		joined = append(joined, '&')
	}
	return string(append(appendEscaped(joined, query, inQuery), fragment...))
}

// Params yields the names and values in a raw query, decoded.
func Params(query string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for pair := range strings.SplitSeq(query, "&") {
			name, value, _ := strings.Cut(pair, "=")
			if pair != "" && !yield(unescapeForm(name), unescapeForm(value)) {
				return
			}
		}
	}
}

// without removes from query the parameters whose names also appear in the query winner.
func without(query, winner string) string {
	if query == "" || winner == "" {
		return query
	}
	taken := map[string]bool{}
	for name := range Params(winner) {
		taken[name] = true
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(pair, "="); !taken[unescapeForm(name)] {
			kept = append(kept, pair)
		}
	}
	return strings.Join(kept, "&")
}

func unescapeForm(s string) string { return Unescape(strings.ReplaceAll(s, "+", " ")) }
