package route

import (
	"net/http"
	"time"

	"github.com/shortlink-operator/shortlink/internal/target"
)

// Request is what a route needs to know of one visit.
type Request struct {
	Time time.Time
	// Subpath is what follows the code and a slash, still escaped, or empty.
	Subpath string
	// Query is the raw query, without its question mark.
	Query string
	// Visitor is needed only if the route Varies.
	Visitor Visitor
}

// Redirect is the answer to a visit.
type Redirect struct {
	Location string
	// Host is that of Location, as in target.URL.
	Host       string
	StatusCode int
	// CacheSeconds is how long the answer may be reused.
	CacheSeconds int
	// Private keeps the answer out of shared caches.
	Private bool
	// Choice is the target that was picked, without the visitor's subpath and query. It is for
	// statistics, and is empty if the link has only one target.
	Choice string
	// DependsOn says which of the visitor's traits could have changed the answer.
	DependsOn Traits
}

// ServesSubpaths reports whether paths below the link's codes lead anywhere.
func (r *Route) ServesSubpaths() bool { return r.subpath != nil }

// Varies reports whether the answer depends on who is asking.
func (r *Route) Varies() bool { return len(r.rules) > 0 || len(r.variants) > 0 }

// Redirect answers a visit. Location is empty if the link leads nowhere: it is disabled, it is
// outside its time window and has no fallback, or it does not serve the subpath.
func (r *Route) Redirect(req *Request) (Redirect, State) {
	state, until := r.State(req.Time)
	answer := Redirect{StatusCode: int(r.statusCode), CacheSeconds: int(r.cacheSeconds), Private: r.Varies()}
	if !until.IsZero() {
		answer.CacheSeconds = min(answer.CacheSeconds, int(until.Sub(req.Time)/time.Second))
	}

	var choice *target.URL
	switch {
	case state == Disabled, req.Subpath != "" && r.subpath == nil:
	case state != Redirecting:
		if r.fallback != nil {
			choice = r.fallback
			answer.Location, answer.StatusCode = choice.Location, temporary(answer.StatusCode)
		}
	case req.Subpath != "":
		choice = &r.subpath.URL
		answer.Location, _ = r.subpath.Expand(req.Subpath)
	default:
		choice = r.choose(req)
		answer.Location, answer.DependsOn = choice.Location, r.traits()
	}
	if answer.Location == "" {
		return Redirect{}, state
	}
	answer.Host = choice.Host
	if r.Varies() || r.subpath != nil || r.fallback != nil {
		answer.Choice = choice.Location
	}
	if req.Query != "" && choice.TakesQuery() {
		answer.Location = target.JoinQuery(answer.Location, req.Query, r.queryPolicy)
	}
	return answer, state
}

// temporary returns the temporary counterpart of a redirect's status code. A fallback always uses
// it, so that crawlers do not take the fallback for the link's new address.
func temporary(statusCode int) int {
	if statusCode == http.StatusTemporaryRedirect || statusCode == http.StatusPermanentRedirect {
		return http.StatusTemporaryRedirect
	}
	return http.StatusFound
}
