package restapi

import (
	"slices"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// standing is what a visitor can tell about a code.
type standing int

const (
	// hidden is a code that is unknown, scheduled, refused by policy or not yet in a status.
	hidden standing = iota
	// removed is one that is retired or dropped, or whose link is disabled, expired, moved or deleted.
	removed
	active
)

// match is a judged code.
type match struct {
	standing standing
	// code is spelled as it was claimed.
	code string
	// link is set if the code is the link's, whether or not it redirects.
	link *v1.ShortLink
}

// match judges a code as the redirector does. It is a link's when the claim
// names the link, the link is in the claim's domain, and its status lists the
// code: a status alone, forged or stale, takes nothing from anyone.
func (c *catalog) match(domain *route.Domain, text string, now time.Time) match {
	claim := c.claim(domain.Name, text)
	if claim == nil {
		return match{}
	}
	among := func(codes []string) bool { return code.Contains(codes, claim.Code, claim.CodeMatching) }
	gone := match{standing: removed, code: claim.Code}
	if claim.Link.Name == "" {
		links, _ := c.linksIn(claim.Link.Namespace) // fails only for an unknown index
		retired := slices.ContainsFunc(links, func(l *v1.ShortLink) bool { return l.Spec.Domain == claim.Domain && among(l.Spec.RetiredCodes) })
		if domain.ReservedAsRetired(claim.Code, retired) {
			return gone
		}
		return match{} // only the first segment of other codes
	}
	switch link := c.link(claim.Link.Namespace, claim.Link.Name); {
	case link == nil, link.Spec.Domain != claim.Domain, among(link.Spec.RetiredCodes):
		return gone
	case among(link.Status.Codes()):
		return match{standing: c.standing(domain, link, claim.Code, now), code: claim.Code, link: link}
	case route.Wants(&link.Spec, claim):
		return match{}
	}
	return gone
}

// claim matches each claim as it was made, which may not be as its domain says now.
func (c *catalog) claim(domain, text string) *v1.CodeClaimSpec {
	for _, matching := range []v1.CodeMatching{v1.MatchExact, v1.MatchIgnoreCase} {
		claim := cached[v1.CodeClaim](c.claims, code.ClaimName(domain, text, matching))
		if claim != nil && claim.Spec.CodeMatching == matching && code.Binding(claim) {
			return &claim.Spec
		}
	}
	return nil
}

func (c *catalog) standing(domain *route.Domain, link *v1.ShortLink, held string, now time.Time) standing {
	checked, refusal := route.New(&link.Spec)
	if refusal != nil || domain.Admit(checked, link.Spec.DeclaredCodes(), held) != nil {
		return hidden
	}
	if domain.SelectsNamespaces() {
		if namespace := c.namespace(link.Namespace); namespace == nil || domain.AdmitNamespace(namespace.Labels) != nil {
			return hidden
		}
	}
	switch state, _ := checked.State(now); state {
	case route.Redirecting:
		return active
	case route.Scheduled:
		return hidden
	default:
		return removed
	}
}

// held returns the codes in a link's status that are really its own, the main one first.
func (c *catalog) held(link *v1.ShortLink) []string {
	return slices.DeleteFunc(link.Status.Codes(), func(text string) bool {
		claim := c.claim(link.Spec.Domain, text)
		return claim == nil || claim.Link != v1.LinkReference{Namespace: link.Namespace, Name: link.Name} ||
			code.Contains(link.Spec.RetiredCodes, text, claim.CodeMatching)
	})
}

// counted returns the codes whose clicks are a link's. Anyone may retire any
// code, so one whose claim names another link is left out.
func (c *catalog) counted(link *v1.ShortLink) []string {
	retired := slices.DeleteFunc(slices.Clone(link.Spec.RetiredCodes), func(text string) bool {
		claim := c.claim(link.Spec.Domain, text)
		if claim == nil {
			return false
		}
		holder := c.link(claim.Link.Namespace, claim.Link.Name)
		return holder != nil && holder.UID != link.UID && holder.Spec.Domain == claim.Domain
	})
	return append(c.held(link), retired...)
}
