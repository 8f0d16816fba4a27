package resolve

import (
	"cmp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Standing says whether a code is served and, if it is not, why.
type Standing int

// The standings.
const (
	// Unclaimed is a code that has no claim.
	Unclaimed Standing = iota
	// Reserved is a code that a namespace holds only as the first segment of its nested codes.
	Reserved

	// Served is a code that leads to its link. The link may still be disabled or outside its time
	// window: see route.State.
	Served
	// Pending is a code that its link wants, but that the link's status does not list yet.
	Pending
	// Refused is a code whose link has an invalid spec, or breaks the domain's policy.
	Refused
	// TooLarge is a code whose link this program has evicted for lack of memory.
	TooLarge
	// Blocked is a code that a block stops, by name or by one of its link's targets. It may have no claim.
	Blocked

	// Retired is a code that is listed in retiredCodes.
	Retired
	// Dropped is a code that its link no longer declares.
	Dropped
	// Moved is a code whose link is now in another domain.
	Moved
	// Deleted is a code whose link does not exist.
	Deleted
)

// InUse reports whether a link has the code or once had it, or a block names it.
func (s Standing) InUse() bool { return s != Unclaimed && s != Reserved }

// Gone reports whether a link once had the code and has given it up. Visitors then get 410.
func (s Standing) Gone() bool { return s == Retired || s == Dropped || s == Moved || s == Deleted }

// Granted reports whether the code's link has it now, whether or not policy lets it be served.
func (s Standing) Granted() bool { return s == Served || s == Refused }

// Result is what is known about a code.
type Result struct {
	Standing Standing
	// Claim has only the domain and the code if there is no claim.
	Claim Claim
	// Link is the link that the claim names or, during a transfer, the one that is served in its place.
	// It is empty if there is no such link.
	Link Link
	// Refusal says why the code is Refused or Blocked. See Link.Invalid for when it is missing.
	Refusal *route.Refusal
}

// IsHeld is Standing.Granted, except that it is also true for a blocked code that its link has.
func (r Result) IsHeld() bool {
	return r.Standing.Granted() || r.Standing == Blocked && r.Link.ID.Name != "" && ownership(r.Claim, r.Link) == Served
}

// Code returns the standing of a code in a domain.
//
// A code is served when three objects agree: its claim names a link, that link is in the claim's
// domain and lists the code in its status, and the domain's policy admits the link. Tenants cannot
// write claims, so a forged or stale status takes no code from anyone. Everything else is read
// from specs, so that an edit or a block takes effect even while the controller is down.
//
// The redirector remembers the result until one of those objects changes, so it must depend on
// nothing else, such as the time or the visitor. Rules of that kind belong in route.Route.Redirect.
func Code(catalog Catalog, domain *route.Domain, spelling Spelling) Result {
	claim, found := catalog.Claim(domain.Name, spelling)
	if !found {
		return Result{Standing: Unclaimed, Claim: Claim{Domain: domain.Name, Code: spelling.Text}}.
			unless(BlockOfCode(catalog.Blocks(), domain.Name, spelling, domain.Spec.CodeMatching))
	}
	result := Result{Standing: Deleted, Claim: claim}
	if claim.Holder.Name == "" {
		result.Standing = Reservation(domain, claim.Code, catalog.IsRetired(claim))
	} else if link, found := answeringLink(catalog, claim); found {
		return CodeOf(catalog, domain, claim, link)
	}
	return result.unless(BlockOfCode(catalog.Blocks(), domain.Name, Spell(claim.Code), claim.Matching))
}

// answeringLink returns the link that a claim names, unless a transfer is under way and that link's status
// does not list the code yet. The link that had the code then goes on serving it. Links and claims arrive
// on separate watches, so the new link may even seem not to exist.
func answeringLink(catalog Catalog, claim Claim) (_ Link, found bool) {
	link, found := catalog.Link(claim.Holder)
	if claim.From.Name == "" || found && link.Domain == claim.Domain && (claim.isIn(link.Granted) || claim.isIn(link.Retired)) {
		return link, found
	}
	if former, exists := catalog.Link(claim.From); exists && ownership(claim, former) == Served {
		return former, true
	}
	return link, found
}

// unless returns the result, or makes it Blocked if there is a refusal from a block.
func (r Result) unless(blocked *route.Refusal) Result {
	if blocked != nil {
		r.Standing, r.Refusal = Blocked, blocked
	}
	return r
}

// CodeOf is Code for a caller that already has the claim and the link that it names.
func CodeOf(catalog Catalog, domain *route.Domain, claim Claim, link Link) Result {
	result := Result{Standing: ownership(claim, link), Claim: claim, Link: link}
	switch {
	case result.Standing != Served:
	case link.Route == nil:
		result.Standing, result.Refusal = Refused, link.Invalid
	default:
		if result.Refusal = admit(catalog, domain, claim, link); result.Refusal != nil {
			result.Standing = Refused
		}
	}
	blocked := BlockOfCode(catalog.Blocks(), domain.Name, Spell(claim.Code), claim.Matching)
	if blocked == nil && !result.Standing.Gone() && link.Route != nil {
		blocked = BlockOfTargets(catalog.Blocks(), link.Route)
	}
	return result.unless(blocked)
}

// ownership is the first half of Code: the standing of a claim's code before policy is applied.
func ownership(claim Claim, link Link) Standing {
	switch {
	case link.Domain != claim.Domain:
		return Moved
	case claim.isIn(link.Retired):
		return Retired
	case link.TooLarge:
		return TooLarge // Its lists of codes may be incomplete, so the claim alone decides.
	case claim.isIn(link.Granted):
		return Served
	case claim.Origin == v1.OriginGenerated, claim.isIn(link.Declared):
		return Pending
	}
	return Dropped
}

// Wants reports whether the link that a claim names still wants the code, going by its spec alone.
// If it does not, another link of the namespace may take the claim over.
func Wants(link *v1.ShortLinkSpec, claim *v1.CodeClaimSpec) bool {
	return !ownership(ClaimOf(claim), Link{Domain: link.Domain, Declared: link.DeclaredCodes(), Retired: link.RetiredCodes}).Gone()
}

// UnknownNamespace is the refusal for a link whose namespace is not in the catalog, in a domain that
// selects namespaces. Empty labels cannot stand in, since they would pass a selector that only excludes.
var UnknownNamespace = route.Refuse(v1.ReasonNamespaceNotAllowed, "the labels of the link's namespace are not known")

// admit is the second half of Code: it says why the domain's policy refuses to serve a link under a
// claim's code, or returns nil.
func admit(catalog Catalog, domain *route.Domain, claim Claim, link Link) *route.Refusal {
	var unknown *route.Refusal
	if domain.SelectsNamespaces() {
		if labels, found := catalog.NamespaceLabels(link.ID.Namespace); !found {
			unknown = UnknownNamespace
		} else if refusal := domain.AdmitNamespace(labels); refusal != nil {
			return refusal
		}
	}
	// A refused target is the more useful answer for a caller that may not read namespaces.
	return cmp.Or(domain.Admit(link.Route, link.Declared, claim.Code), unknown)
}

// Reservation returns the standing of a code whose claim names a namespace but no link.
//
// Such a claim is made for a retired code, and for the first segment of a nested code, and does
// not record which of the two it was made for. A code with a slash cannot be a first segment, so
// it was retired. Any other counts as retired only while a link of the namespace still lists it
// in retiredCodes, which isRetired tells, and never if it is a shared prefix.
func Reservation(domain *route.Domain, c string, isRetired bool) Standing {
	if _, nested := code.FirstSegment(c); nested || isRetired && !domain.IsSharedPrefix(c) {
		return Retired
	}
	return Reserved
}
