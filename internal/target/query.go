package target

import (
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
	if own, query = dropConflicts(own, query, policy); query == "" {
		return location
	}

	joined := make([]byte, 0, len(location)+len(query)+1)
	joined = append(append(append(joined, base...), '?'), own...)
	if own != "" && !strings.HasSuffix(own, "&") {
		joined = append(joined, '&')
	}
	return string(append(appendEscaped(joined, query, inQuery), fragment...))
}

// TakesQuery reports whether a visitor's query may be joined to the URL. In these schemes a query is no
// part of an address: it adds recipients or text to the message that the link's owner wrote.
func (u URL) TakesQuery() bool { return u.Scheme != "mailto" && u.Scheme != "tel" && u.Scheme != "sms" }

// dropConflicts takes a target's own query and a visitor's. Where both have a name, it removes the
// parameters of that name from the query that loses under the policy.
func dropConflicts(own, visitor string, policy v1.QueryPolicy) (keptOwn, keptVisitor string) {
	if own == "" {
		return own, visitor
	}
	const inOwn, inVisitor = 1, 2
	names := NewParamTable(strings.Count(own, "&") + 1)
	for param := range Params(own) {
		if param.Raw != "" {
			names.Add(param.Name, inOwn)
		}
	}
	if policy != v1.QueryOverride {
		return own, without(visitor, names, inOwn)
	}
	for param := range Params(visitor) {
		if param.Raw != "" && names.Get(param.Name) != 0 {
			names.Add(param.Name, inVisitor)
		}
	}
	return without(own, names, inVisitor), visitor
}

// without removes from a query the parameters whose names have a bit set in names.
func without(query string, names ParamTable, bit uint64) string {
	// kept holds what came before the last parameter that was removed, and next is where the rest starts.
	var kept []byte
	position, next := 0, 0
	for param := range Params(query) {
		end := position + len(param.Raw) + len("&")
		if param.Raw != "" && names.Get(param.Name)&bit != 0 {
			kept, next = append(kept, query[next:position]...), end
		}
		position = end
	}
	if next > len(query) {
		return strings.TrimSuffix(string(kept), "&")
	}
	return string(kept) + query[next:]
}
