package pages

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/internal/route"
)

// Link is what anyone may know of a link at one moment.
type Link struct {
	Code, Description string
	State             route.State
	// Target is empty unless the link is active.
	Target string
	// Others are the targets that rules and variants choose instead.
	Others []string
	// Fallback is where an inactive link leads meanwhile, if anywhere.
	Fallback string
}

// Describe decides what is shown of a link. An inactive link's target may be
// unannounced or withdrawn, so it is left out here, for every page.
func Describe(code, description string, r *route.Route, now time.Time) Link {
	link := Link{Code: code, Description: description}
	if link.State, _ = r.State(now); link.State != route.Redirecting {
		answer, _ := r.Redirect(&route.Request{Time: now})
		link.Fallback = answer.Location
		return link
	}
	for field, url := range r.Targets() {
		switch {
		case field == "spec.target":
			link.Target = url.Location
		case field == "spec.subpathTarget", field == "spec.fallbackTarget":
		case url.Location != link.Target && !slices.Contains(link.Others, url.Location):
			link.Others = append(link.Others, url.Location)
		}
	}
	return link
}

// Status names the link's state for a visitor.
func (l Link) Status() string {
	return map[route.State]string{
		route.Redirecting: "Active", route.Scheduled: "Not active yet", route.Expired: "Expired", route.Disabled: "Switched off",
	}[l.State]
}

// Brief is the target in the room of a line or two.
func (l Link) Brief() string { return clip(strings.TrimPrefix(l.Target, "https://"), 120) }

// Info is a link's info page.
type Info struct {
	Site Site
	Link Link
	// Statistics is nil where the domain shows none.
	Statistics *Statistics
}

// Render writes the page.
func (p Info) Render(w io.Writer) error { return templates.ExecuteTemplate(w, "info.html", p) }

// Address is a URL in three parts, so that its host can stand out.
type Address struct{ Scheme, Host, Rest string }

// Address splits a target. Its host stays in punycode, where a look-alike shows.
func (Info) Address(location string) Address {
	scheme, rest, _ := strings.Cut(location, ":")
	rest, hasHost := strings.CutPrefix(rest, "//")
	if !hasHost {
		return Address{Rest: location}
	}
	end := strings.IndexAny(rest+"/", "/?#")
	return Address{Scheme: scheme + "://", Host: rest[:end], Rest: rest[end:]}
}
