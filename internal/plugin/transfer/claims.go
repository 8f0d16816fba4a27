package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// claimMove is a claim as it is and as it is to be.
type claimMove struct{ before, after *v1.CodeClaim }

// claimPlanner decides which of the old namespace's claims move.
//
// Nested codes form families: a claimed code that is no shared prefix, and all the codes under it. A family
// belongs to one namespace, so if one of its claims moves, all must.
type claimPlanner struct {
	*plan
	moving map[string]*move
	// owners has the namespace of each code of the two.
	owners map[codeKey]string
	// listedByMoving has the codes that moving links declare or retire, and listedByStaying one link for each of the others'.
	listedByMoving  map[codeKey]bool
	listedByStaying map[codeKey]string
}

// planClaims fills in p.claims. With all, the claims that no link uses move too.
func (p *plan) planClaims(all bool) error {
	c := newClaimPlanner(p)
	families := map[codeKey]bool{}
	for _, claim := range p.unfinished {
		families[c.familyOf(claim)] = true
	}
	for _, claim := range p.staying {
		if c.userOf(claim) == "" && (all || c.moving[claim.Spec.Link.Name] != nil || c.listedByMoving[c.keyOfClaim(claim)]) {
			families[c.familyOf(claim)] = true
		}
	}
	var errs []error
	split := map[codeKey]bool{}
	for _, claim := range p.staying {
		spec, family := &claim.Spec, c.familyOf(claim)
		switch user := c.userOf(claim); {
		case !families[family], c.isSharedPrefix(spec.Domain, spec.Code) && spec.Link.Name == "":
		case user != "" && c.owners[family] == p.to:
			// The family's first code has moved, and this one was granted just before. It stays, and is still served.
		case split[family]:
		case user != "":
			split[family] = true
			errs = append(errs, fmt.Errorf("the codes under %q must stay in one namespace, and link %s/%s has %q: transfer that link too", family.key, p.from, user, spec.Code))
		case spec.TransferredFrom().Name != "":
			errs = append(errs, fmt.Errorf("code %q is still being transferred from namespace %s: finish that with kubectl shortlink transfer %s -n %[2]s --to %[4]s",
				spec.Code, spec.Transfer.From.Namespace, spec.Transfer.From.Name, p.from))
		default:
			p.claims = append(p.claims, claimMove{claim, c.moved(claim)})
		}
	}
	// A first segment moves before the codes under it, so that the old namespace can claim no more of those.
	slices.SortFunc(p.claims, func(a, b claimMove) int {
		return cmp.Or(cmp.Compare(strings.Count(a.before.Spec.Code, "/"), strings.Count(b.before.Spec.Code, "/")), cmp.Compare(a.before.Name, b.before.Name))
	})
	return errors.Join(errs...)
}

func newClaimPlanner(p *plan) *claimPlanner {
	c := &claimPlanner{plan: p, moving: map[string]*move{}, owners: map[codeKey]string{}, listedByMoving: map[codeKey]bool{}, listedByStaying: map[codeKey]string{}}
	for _, m := range p.moves {
		c.moving[m.name] = m
	}
	for _, claim := range slices.Concat(p.staying, p.arrived) {
		c.owners[c.keyOfClaim(claim)] = claim.Spec.Link.Namespace
	}
	for name, link := range p.old {
		for _, listed := range slices.Concat(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes) {
			if key := p.keyOf(link.Spec.Domain, listed); c.moving[name] != nil {
				c.listedByMoving[key] = true
			} else if !p.finished[name] {
				c.listedByStaying[key] = name
			}
		}
	}
	return c
}

func (c *claimPlanner) keyOfClaim(claim *v1.CodeClaim) codeKey {
	return c.keyOf(claim.Spec.Domain, claim.Spec.Code)
}

func (c *claimPlanner) isSharedPrefix(domain, text string) bool {
	return c.domains[domain] != nil && c.domains[domain].IsSharedPrefix(text)
}

// familyOf returns the shortest code of a claim's family.
func (c *claimPlanner) familyOf(claim *v1.CodeClaim) codeKey {
	for ancestor := range code.Ancestors(claim.Spec.Code) {
		if key := c.keyOf(claim.Spec.Domain, ancestor); c.owners[key] != "" && !c.isSharedPrefix(claim.Spec.Domain, ancestor) {
			return key
		}
	}
	return c.keyOfClaim(claim)
}

// userOf returns a link that stays behind and needs a claim, or "". A link that has given a generated code up
// still needs it, since it can take that back.
func (c *claimPlanner) userOf(claim *v1.CodeClaim) string {
	spec := &claim.Spec
	holder := c.old[spec.Link.Name]
	if holder != nil && (spec.Origin == v1.OriginGenerated || resolve.Wants(&holder.Spec, spec) || c.contains(spec.Domain, holder.Status.Codes(), spec.Code)) {
		if c.moving[holder.Name] != nil {
			return ""
		}
		return holder.Name
	}
	return c.listedByStaying[c.keyOfClaim(claim)]
}

// moved returns a claim as it is to be in the new namespace. It keeps its origin and its number.
func (c *claimPlanner) moved(claim *v1.CodeClaim) *v1.CodeClaim {
	claim = claim.DeepCopy()
	spec := &claim.Spec
	former := append(slices.DeleteFunc(spec.FormerNamespaces(), func(namespace string) bool { return namespace == c.to }), c.from)
	spec.Transfer = &v1.Transfer{FormerNamespaces: former[max(0, len(former)-v1.MaxFormerNamespaces):]}
	spec.Link.Namespace = c.to
	if m := c.moving[spec.Link.Name]; m != nil {
		spec.Transfer.From, spec.Link.Name = &m.record.TransferSource, m.successor.Name
		return claim
	}
	// The code of a deleted link must not lead to a stranger that has the same name.
	for spec.Link.Name != "" && (c.present[spec.Link.Name] != nil || c.moving[spec.Link.Name] != nil) {
		name := c.from + "." + spec.Link.Name
		spec.Link.Name = name[:min(len(name), validation.DNS1123SubdomainMaxLength)]
	}
	return claim
}
