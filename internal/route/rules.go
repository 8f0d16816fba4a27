package route

import (
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// Visitor holds the traits by which rules and variants tell visitors apart. A trait that is not
// known is empty, and matches no rule.
type Visitor struct {
	Platform v1.Platform
	Language string
	Country  string
	// Percentile, from 0 to 99, is the same whenever this visitor follows this link.
	Percentile int32
}

type rule struct {
	when   v1.Match
	field  string
	target target.URL
}

type variant struct {
	percent int32
	field   string
	target  target.URL
}

func (r *Route) choose(req *Request) *target.URL {
	for i := range r.rules {
		if matches(&r.rules[i].when, req) {
			return &r.rules[i].target
		}
	}
	var covered int32
	for i := range r.variants {
		if covered += r.variants[i].percent; req.Visitor.Percentile < covered {
			return &r.variants[i].target
		}
	}
	return &r.target
}

func matches(when *v1.Match, req *Request) bool {
	return unsetOrAny(when.Platforms, func(p v1.Platform) bool { return p == req.Visitor.Platform }) &&
		unsetOrAny(when.Countries, func(c string) bool { return c == req.Visitor.Country }) &&
		unsetOrAny(when.Languages, func(l string) bool { return coversLanguage(l, req.Visitor.Language) }) &&
		unsetOrAny(when.QueryParams, func(p v1.QueryParam) bool { return hasParam(req.Query, p) })
}

func unsetOrAny[T any](list []T, match func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, match)
}

// coversLanguage reports whether spoken is language or a regional form of it, as "de-AT" is of "de".
func coversLanguage(language, spoken string) bool {
	n := len(language)
	return len(spoken) >= n && strings.EqualFold(spoken[:n], language) && (len(spoken) == n || spoken[n] == '-')
}

func hasParam(query string, param v1.QueryParam) bool {
	for name, value := range target.Params(query) {
		if name == param.Name && (param.Value == nil || *param.Value == value) {
			return true
		}
	}
	return false
}
