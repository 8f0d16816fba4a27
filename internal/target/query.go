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
func (u URL) TakesQuery() bool {
	switch u.Scheme {
	case "mailto", "tel", "sms", "smsto", "mms", "mmsto", "sip", "sips":
		return false
	}
	return true
}

// dropConflicts takes a target's own query and a visitor's. Where both have a name, it removes the
// parameters of that name from the query that loses under the policy.
func dropConflicts(own, visitor string, policy v1.QueryPolicy) (keptOwn, keptVisitor string) {
	switch {
	case own == "":
		return own, visitor
	case policy == v1.QueryOverride:
		return withoutNamesOf(visitor, own), visitor
	}
	return own, withoutNamesOf(own, visitor)
}

// withoutNamesOf removes the winner's names from the loser. It makes a table of the shorter query, so that
// neither a link's owner nor a visitor can make that large alone.
func withoutNamesOf(winner, loser string) string {
	const inWinner, inLoser = 1, 2
	if len(winner) <= len(loser) {
		return without(loser, namesIn(winner, inWinner), inWinner)
	}
	names := namesIn(loser, inLoser)
	for param := range Params(winner) {
		if param.Raw != "" && names.Get(param.Name) != 0 {
			names.Add(param.Name, inWinner)
		}
	}
	return without(loser, names, inWinner)
}

func namesIn(query string, bit uint64) ParamTable {
	names := NewParamTable(strings.Count(query, "&") + 1)
	for param := range Params(query) {
		if param.Raw != "" {
			names.Add(param.Name, bit)
		}
	}
	return names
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
