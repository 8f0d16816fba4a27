package index

import (
	"cmp"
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
	// Code is the code as it was claimed, Link the link and Route its route, if it is Served.
	Code  string
	Link  *Link
	Route route.Route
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
	return x.matchSubpath(domain, path)
}

// matchSubpath finds the longest code that path starts with. It decodes and
// folds each segment once, and stops where no code can reach, so that a long
// path costs no more than a short one.
func (x *Index) matchSubpath(domain *route.Domain, path string) (longest Match) {
	t := x.tables[domain.Name]
	var exact, folded []byte
	for range v1.MaxCodeLength / 2 {
		segment, rest, found := strings.Cut(path, "/")
		if segment = target.Unescape(segment); !found || t == nil || len(exact)+len(segment) > maxCodeBytes {
			break
		}
		exact, folded = code.AppendKey(exact, segment, v1.MatchExact), code.AppendKey(folded, segment, v1.MatchIgnoreCase)
		if match := x.judge(domain, cmp.Or(t.exact[string(exact)], t.ignoreCase[string(folded)])); match.Standing != Unknown {
			longest = match
			longest.Subpath = rest
		}
		exact, folded, path = append(exact, '/'), append(folded, '/'), rest
	}
	if longest.Standing == Served && !longest.Link.Route.ServesSubpaths() {
		return Match{}
	}
	return longest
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
// code or be left with a stale status, so one whose claim names another link is left out.
func (x *Index) Counted(domain *route.Domain, link *Link) stats.Link {
	x.mu.RLock()
	defer x.mu.RUnlock()
	counted := stats.Link{Domain: domain.Name, Namespace: link.ID.Namespace, Matching: domain.Spec.CodeMatching}
	for _, c := range slices.Concat(link.served, link.retired) {
		if claim := x.claim(domain.Name, c); claim != nil && claim.holder() != link.ID {
			if other := x.links[claim.holder()]; other != nil && other.domain == domain.Name {
				continue
			}
		}
		counted.Codes = append(counted.Codes, c)
	}
	return counted
}

func (x *Index) match(domain *route.Domain, text string) Match {
	return x.judge(domain, x.claim(domain.Name, text))
}

// judge says what has become of a claim's code.
func (x *Index) judge(domain *route.Domain, claim *Claim) Match {
	switch {
	case claim == nil:
		return Match{}
	case claim.link == nil:
		return Match{Standing: x.whyUnserved(domain, claim)}
	case !x.admits(domain, claim):
		return Match{Standing: Withheld}
	}
	return Match{Standing: Served, Code: claim.code, Link: claim.link, Route: claim.route, Counted: &claim.id}
}

func (x *Index) whyUnserved(domain *route.Domain, claim *Claim) Standing {
	switch link := x.links[claim.holder()]; {
	case claim.linkName == "":
		retired := x.retired[retirement{claim.id.Domain, claim.id.Namespace, code.Key(claim.code, v1.MatchIgnoreCase)}] > 0
		if domain.ReservedAsRetired(claim.code, retired) {
			return Gone
		}
		return Unknown // only the first segment of other codes
	case link == nil, link.domain != claim.id.Domain, claim.among(link.retired):
		return Gone
	case claim.generated, claim.among(link.declared), claim.among(link.served):
		return Withheld
	}
	return Gone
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

func (x *Index) admits(domain *route.Domain, claim *Claim) bool {
	if domain.SelectsNamespaces() {
		labels, known := x.namespaces[claim.id.Namespace]
		if !known || domain.AdmitNamespace(labels) != nil {
			return false
		}
	}
	return domain.Admit(&claim.route, claim.declared, claim.code) == nil
}

func (c *Claim) among(codes []string) bool {
	if c.ignoreCase {
		return code.Contains(codes, c.code, v1.MatchIgnoreCase)
	}
	return code.Contains(codes, c.code, v1.MatchExact)
}
