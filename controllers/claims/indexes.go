package claims

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// holderKeys indexes a claim by the link that holds it. A claim whose name does not match its code is
// left out, since it grants nothing.
func holderKeys(claim *v1.CodeClaim) []string {
	if claim.Spec.Link.Name == "" || !code.Binding(claim) {
		return nil
	}
	return []string{linkKey(claim.Spec.Link)}
}

func linkKey(link v1.LinkReference) string { return link.Namespace + "/" + link.Name }

// mentionedCodes returns the codes that a link declares or retires, and the codes that those are nested under.
func mentionedCodes(link *v1.ShortLink) []string {
	codes := append(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes...)
	for _, c := range codes {
		codes = slices.AppendSeq(codes, code.Ancestors(c))
	}
	return codes
}

func mentionKeys(link *v1.ShortLink) (keys []string) {
	for _, c := range mentionedCodes(link) {
		keys = append(keys, codeKey(link.Spec.Domain, c))
	}
	return keys
}

// codeKey always ignores case, because an index cannot look up the domain's codeMatching. In a domain
// where case matters, a lookup may therefore return extra links, but it never misses one.
func codeKey(domain, c string) string { return domain + "/" + code.Key(c, v1.MatchIgnoreCase) }

// Naming returns the cached claims whose spec.link is the given link, in any domain. The caller must
// not change them.
func (l *Ledger) Naming(link v1.LinkReference) []*v1.CodeClaim {
	return l.byHolder.Find(linkKey(link), func(claim *v1.CodeClaim) bool { return claim.Spec.Link == link })
}

// Mentioning returns the cached links that declare or retire a code, or a code nested under it, in
// upper or lower case. The caller must not change them.
func (l *Ledger) Mentioning(domain, c string) []*v1.ShortLink {
	return l.byMention.Find(codeKey(domain, c), func(link *v1.ShortLink) bool {
		return link.Spec.Domain == domain && code.Contains(mentionedCodes(link), c, v1.MatchIgnoreCase)
	})
}

// Reference returns a link's namespace and name, as a claim records them.
func Reference(link client.Object) v1.LinkReference {
	return v1.LinkReference{Namespace: link.GetNamespace(), Name: link.GetName()}
}
