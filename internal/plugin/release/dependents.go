package release

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// dependents indexes the links and claims that depend on each code, to decide whether its claim
// must stay.
type dependents struct {
	links map[client.ObjectKey]*v1.ShortLink
	// linksByCode holds the links that declare or retire each code.
	linksByCode map[caselessCode][]*v1.ShortLink
	// claimsBelow holds the claims on codes under each code, such as the one on "team/docs" for "team".
	claimsBelow map[caselessCode][]*v1.CodeClaim
	// linksBelow holds the links that declare or retire a code under each code. It is needed as well as
	// claimsBelow, because a link that was refused has no claim.
	linksBelow map[caselessCode][]linkCode
	// releasing holds the names of the claims that are already planned for release.
	releasing map[string]bool
}

// linkCode is a link and one of the codes that it declares or retires.
type linkCode struct {
	link *v1.ShortLink
	code string
}

// caselessCode is a map key that ignores case. A lookup may therefore find too much, and the caller
// compares the codes again with the claim's own codeMatching.
type caselessCode struct{ domain, key string }

func caseless(domain, c string) caselessCode {
	return caselessCode{domain, code.Key(c, v1.MatchIgnoreCase)}
}

func newDependents(links []v1.ShortLink, claims []v1.CodeClaim) *dependents {
	d := &dependents{
		links: map[client.ObjectKey]*v1.ShortLink{}, linksByCode: map[caselessCode][]*v1.ShortLink{},
		claimsBelow: map[caselessCode][]*v1.CodeClaim{}, linksBelow: map[caselessCode][]linkCode{}, releasing: map[string]bool{},
	}
	for i := range links {
		link := &links[i]
		d.links[client.ObjectKeyFromObject(link)] = link
		for _, c := range slices.Concat(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes) {
			key := caseless(link.Spec.Domain, c)
			d.linksByCode[key] = append(d.linksByCode[key], link)
			for ancestor := range code.Ancestors(c) {
				above := caseless(link.Spec.Domain, ancestor)
				d.linksBelow[above] = append(d.linksBelow[above], linkCode{link, c})
			}
		}
	}
	for i := range claims {
		for ancestor := range code.Ancestors(claims[i].Spec.Code) {
			key := caseless(claims[i].Spec.Domain, ancestor)
			d.claimsBelow[key] = append(d.claimsBelow[key], &claims[i])
		}
	}
	return d
}

// reasonToKeep returns why a claim must stay as it is, or nil if it may be released. recipient is
// the link that the code is handed to, if any: that it asks for the code is no reason to keep the
// claim.
func (d *dependents) reasonToKeep(claim *v1.CodeClaim, recipient client.ObjectKey) error {
	spec, key := &claim.Spec, caseless(claim.Spec.Domain, claim.Spec.Code)
	includesCode := func(codes []string) bool { return code.Contains(codes, spec.Code, spec.CodeMatching) }
	if from := spec.TransferredFrom(); from.Name != "" {
		return fmt.Errorf("code %q is being transferred: finish that with kubectl shortlink transfer %s -n %s --to %s", spec.Code, from.Name, from.Namespace, spec.Link.Namespace)
	}
	holder := client.ObjectKey{Namespace: spec.Link.Namespace, Name: spec.Link.Name}
	if link := d.links[holder]; link != nil && link.Spec.Domain == spec.Domain {
		if resolve.Wants(&link.Spec, spec) {
			return fmt.Errorf("link %s wants code %q: delete the link, or have it give the code up", holder, spec.Code)
		}
		// A link whose new code is refused goes on serving its old one.
		if includesCode(link.Status.Codes()) && !includesCode(link.Spec.RetiredCodes) {
			return fmt.Errorf("link %s still serves code %q: wait until it is Ready with its new code, or delete it", holder, spec.Code)
		}
	}
	for _, link := range d.linksByCode[key] {
		switch name := client.ObjectKeyFromObject(link); {
		case link.Namespace != holder.Namespace, name == recipient:
		case includesCode(link.Spec.RetiredCodes):
			return fmt.Errorf("link %s retires code %q, to keep it from others: remove it from retiredCodes", name, spec.Code)
		case includesCode(link.Spec.DeclaredCodes()):
			return fmt.Errorf("link %s wants code %q, and may take it over: delete the link, or have it give the code up", name, spec.Code)
		}
	}
	for _, nested := range d.claimsBelow[key] {
		if !d.releasing[nested.Name] && nested.Spec.Link.Namespace != recipient.Namespace && includesCode(slices.Collect(code.Ancestors(nested.Spec.Code))) {
			return fmt.Errorf("code %q is claimed under code %q: release that first", nested.Spec.Code, spec.Code)
		}
	}
	for _, nested := range d.linksBelow[key] {
		if namespace := nested.link.Namespace; namespace == holder.Namespace && namespace != recipient.Namespace && includesCode(slices.Collect(code.Ancestors(nested.code))) {
			return fmt.Errorf("link %s needs code %q, since it declares or retires %q: delete the link, or take that code out of it",
				client.ObjectKeyFromObject(nested.link), spec.Code, nested.code)
		}
	}
	return nil
}

// waiting names the links of other namespaces that declare a claim's code.
func (d *dependents) waiting(claim *v1.CodeClaim) (names []string) {
	spec := &claim.Spec
	for _, link := range d.linksByCode[caseless(spec.Domain, spec.Code)] {
		if link.Namespace != spec.Link.Namespace && code.Contains(link.Spec.DeclaredCodes(), spec.Code, spec.CodeMatching) {
			names = append(names, link.Namespace+"/"+link.Name)
		}
	}
	return slices.Compact(names)
}
