package release

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// codeUses knows all that depends on a code, and so whether its claim must stay.
type codeUses struct {
	links map[client.ObjectKey]*v1.ShortLink
	// mentions holds the links that declare or retire a code, and below the claims under it.
	mentions map[foldedCode][]*v1.ShortLink
	below    map[foldedCode][]*v1.CodeClaim
	// mentionsBelow holds the codes under a code that links declare or retire. A refused link has no claim on them.
	mentionsBelow map[foldedCode][]codeMention
	// going holds the names of the claims that are to be released.
	going map[string]bool
}

type codeMention struct {
	link *v1.ShortLink
	code string
}

// foldedCode gathers every spelling of a code. Each claim's own matching tells them apart.
type foldedCode struct{ domain, key string }

func foldCode(domain, c string) foldedCode {
	return foldedCode{domain, code.Key(c, v1.MatchIgnoreCase)}
}

func newCodeUses(links []v1.ShortLink, claims []v1.CodeClaim) *codeUses {
	u := &codeUses{
		links: map[client.ObjectKey]*v1.ShortLink{}, mentions: map[foldedCode][]*v1.ShortLink{},
		below: map[foldedCode][]*v1.CodeClaim{}, mentionsBelow: map[foldedCode][]codeMention{}, going: map[string]bool{},
	}
	for i := range links {
		link := &links[i]
		u.links[client.ObjectKeyFromObject(link)] = link
		for _, c := range slices.Concat(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes) {
			key := foldCode(link.Spec.Domain, c)
			u.mentions[key] = append(u.mentions[key], link)
			for ancestor := range code.Ancestors(c) {
				above := foldCode(link.Spec.Domain, ancestor)
				u.mentionsBelow[above] = append(u.mentionsBelow[above], codeMention{link, c})
			}
		}
	}
	for i := range claims {
		for ancestor := range code.Ancestors(claims[i].Spec.Code) {
			key := foldCode(claims[i].Spec.Domain, ancestor)
			u.below[key] = append(u.below[key], &claims[i])
		}
	}
	return u
}

// keep says why a claim must stay as it is. The wishes of recipient are no reason.
func (u *codeUses) keep(claim *v1.CodeClaim, recipient client.ObjectKey) error {
	spec, key := &claim.Spec, foldCode(claim.Spec.Domain, claim.Spec.Code)
	among := func(codes []string) bool { return code.Contains(codes, spec.Code, spec.CodeMatching) }
	holder := client.ObjectKey{Namespace: spec.Link.Namespace, Name: spec.Link.Name}
	if link := u.links[holder]; link != nil && link.Spec.Domain == spec.Domain {
		if route.Wants(&link.Spec, spec) {
			return fmt.Errorf("link %s wants code %q: delete the link, or have it give the code up", holder, spec.Code)
		}
		// A link whose new code is refused goes on serving its old one.
		if among(link.Status.Codes()) && !among(link.Spec.RetiredCodes) {
			return fmt.Errorf("link %s still serves code %q: wait until it is Ready with its new code, or delete it", holder, spec.Code)
		}
	}
	for _, link := range u.mentions[key] {
		switch name := client.ObjectKeyFromObject(link); {
		case link.Namespace != holder.Namespace, name == recipient:
		case among(link.Spec.RetiredCodes):
			return fmt.Errorf("link %s retires code %q, to keep it from others: remove it from retiredCodes", name, spec.Code)
		case among(link.Spec.DeclaredCodes()):
			return fmt.Errorf("link %s wants code %q, and may take it over: delete the link, or have it give the code up", name, spec.Code)
		}
	}
	for _, nested := range u.below[key] {
		if !u.going[nested.Name] && nested.Spec.Link.Namespace != recipient.Namespace && among(slices.Collect(code.Ancestors(nested.Spec.Code))) {
			return fmt.Errorf("code %q is claimed under code %q: release that first", nested.Spec.Code, spec.Code)
		}
	}
	for _, nested := range u.mentionsBelow[key] {
		if namespace := nested.link.Namespace; namespace == holder.Namespace && namespace != recipient.Namespace && among(slices.Collect(code.Ancestors(nested.code))) {
			return fmt.Errorf("link %s needs code %q, since it declares or retires %q: delete the link, or take that code out of it",
				client.ObjectKeyFromObject(nested.link), spec.Code, nested.code)
		}
	}
	return nil
}

// waiting names the links of other namespaces that declare a claim's code.
func (u *codeUses) waiting(claim *v1.CodeClaim) (names []string) {
	spec := &claim.Spec
	for _, link := range u.mentions[foldCode(spec.Domain, spec.Code)] {
		if link.Namespace != spec.Link.Namespace && code.Contains(link.Spec.DeclaredCodes(), spec.Code, spec.CodeMatching) {
			names = append(names, link.Namespace+"/"+link.Name)
		}
	}
	return slices.Compact(names)
}
