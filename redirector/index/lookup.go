package index

import (
	"slices"
	"strings"
	"unicode/utf8"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// Standing is what has become of a code.
type Standing int

// The standings.
const (
	// Unknown is a code that no link has or had.
	Unknown Standing = iota
	// Served is a code that leads to a link.
	Served
	// Withheld is a link's code that policy refuses, or that its status does not list yet.
	Withheld
	// Gone is a code that was retired or dropped, or whose link was deleted or moved.
	Gone
)

// View is what a path asks of a code.
type View int

// The views.
const (
	// Redirect is the code alone, or with a subpath.
	Redirect View = iota
	// QR is "<code>.qr".
	QR
	// Info is "info/<code>" or "<code>+".
	Info
)

// Match is the result of a lookup.
type Match struct {
	Standing Standing
	View     View
	// Code is the code as it was claimed, and Link the link, if it is Served.
	Code string
	Link *Link
	// Counted is what the code's clicks are counted against.
	Counted *stats.Code
	// Subpath is what follows the code and a slash, still escaped.
	Subpath string
}

// maxCodeBytes is generous: a decomposed spelling has several characters for each of a code's.
const maxCodeBytes = 4 * utf8.UTFMax * v1.MaxCodeLength

// Domain returns the domain that serves a host, given in the form of target.URL.Host, or nil.
func (x *Index) Domain(host string) *route.Domain {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.hosts[host]
}

// Lookup finds the code that a path asks for. path follows the domain's prefix
// and a slash, and is still escaped. The search stops at any code that a link
// has or had, so one link's visitors never fall through to another.
func (x *Index) Lookup(domain *route.Domain, path string) Match {
	x.mu.RLock()
	defer x.mu.RUnlock()
	// No code ends in what TrimPasted removes, so this finds an exact code too.
	text := route.TrimPasted(target.Unescape(path))
	if match := x.match(domain, text); match.Standing != Unknown {
		return match
	}
	if match, decided := x.matchView(domain, text); decided {
		return match
	}

	for end := min(len(path), 3*maxCodeBytes); ; {
		if end = strings.LastIndexByte(path[:end], '/'); end < 0 {
			return Match{}
		}
		prefix := target.Unescape(path[:end])
		if strings.Count(prefix, "/") >= v1.MaxCodeLength/2 {
			continue
		}
		switch match := x.match(domain, prefix); {
		case match.Standing == Served && !match.Link.Route.ServesSubpaths():
			return Match{}
		case match.Standing != Unknown:
			match.Subpath = path[end+1:]
			return match
		}
	}
}

// matchView finds the code whose QR code or info page text asks for. All under
// info/ is decided here, or a link with the code "info" could pose as those pages.
func (x *Index) matchView(domain *route.Domain, text string) (match Match, decided bool) {
	const info, qr = "info/", ".qr"
	switch matching := domain.Spec.CodeMatching; {
	case len(text) > len(info) && code.Same(text[:len(info)], info, matching):
		match, decided = x.match(domain, text[len(info):]), true
		match.View = Info
	case len(text) > len(qr) && code.Same(text[len(text)-len(qr):], qr, matching):
		match = x.match(domain, text[:len(text)-len(qr)])
		match.View = QR
	case strings.HasSuffix(text, "+"):
		match = x.match(domain, text[:len(text)-1])
		match.View = Info
	}
	return match, decided || match.Standing != Unknown
}

// Counted returns the codes whose clicks are a link's. Anyone may retire any
// code or be left with a stale status, so one that another link wants is left out.
func (x *Index) Counted(domain *route.Domain, link *Link) stats.Link {
	x.mu.RLock()
	defer x.mu.RUnlock()
	counted := stats.Link{Domain: domain.Name, Namespace: link.ID.Namespace, Matching: domain.Spec.CodeMatching}
	for _, c := range slices.Concat(link.servedCodes(), link.retired) {
		if claim := x.claim(domain.Name, c); claim != nil && claim.holder != link.ID {
			if other := claim.slot.link; other != nil && other.domain == domain.Name && claim.among(other.codes) {
				continue
			}
		}
		counted.Codes = append(counted.Codes, c)
	}
	return counted
}

// match judges one code. It is served when the claim names the link, the link
// is in the claim's domain, and its status lists the code: a status alone,
// forged or stale, takes nothing from anyone.
func (x *Index) match(domain *route.Domain, text string) Match {
	claim := x.claim(domain.Name, text)
	if claim == nil {
		return Match{}
	}
	link := claim.slot.link
	switch {
	case claim.holder.Name == "":
		if x.retired[retirement{claim.id.Domain, claim.holder.Namespace, code.Key(claim.code, v1.MatchIgnoreCase)}] > 0 {
			return Match{Standing: Gone}
		}
		return Match{} // only the first segment of other codes
	case link == nil, link.domain != claim.id.Domain, claim.among(link.retired):
		return Match{Standing: Gone}
	case !claim.among(link.servedCodes()):
		if claim.generated || claim.among(link.codes) {
			return Match{Standing: Withheld}
		}
		return Match{Standing: Gone}
	case !x.admits(domain, link):
		return Match{Standing: Withheld}
	}
	return Match{Standing: Served, Code: claim.code, Link: link, Counted: &claim.id}
}

func (x *Index) claim(domain, text string) *Claim {
	t := x.tables[domain]
	if t == nil || len(text) > maxCodeBytes {
		return nil
	}
	if claim := t.exact[code.Key(text, v1.MatchExact)]; claim != nil || len(t.ignoreCase) == 0 {
		return claim
	}
	var buffer [v1.MaxCodeLength]byte
	return t.ignoreCase[string(code.AppendKey(buffer[:0], text, v1.MatchIgnoreCase))]
}

func (x *Index) admits(domain *route.Domain, link *Link) bool {
	if domain.SelectsNamespaces() {
		labels, known := x.namespaces[link.ID.Namespace]
		if !known || domain.AdmitNamespace(labels) != nil {
			return false
		}
	}
	return link.Route != nil && domain.Admit(link.Route, link.codes) == nil
}

func (c *Claim) among(codes []string) bool { return code.Contains(codes, c.code, c.matching) }
