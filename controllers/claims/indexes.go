package claims

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

func holderKeys(claim *v1.CodeClaim) []string {
	if claim.Spec.Link.Name == "" || !code.Binding(claim) {
		return nil
	}
	return []string{linkKey(claim.Spec.Link)}
}

func mentionKeys(link *v1.ShortLink) (keys []string) {
	for _, c := range append(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes...) {
		keys = append(keys, codeKey(link.Spec.Domain, c))
		for ancestor := range code.Ancestors(c) {
			keys = append(keys, codeKey(link.Spec.Domain, ancestor))
		}
	}
	return keys
}

func linkKey(link v1.LinkReference) string { return link.Namespace + "/" + link.Name }

// codeKey ignores case, since an index cannot know the domain's matching. So
// what it finds may be too much, and is never too little.
func codeKey(domain, c string) string { return domain + "/" + code.Key(c, v1.MatchIgnoreCase) }

// Naming returns the cached claims that name a link, in any domain. They must not be changed.
func (l *Ledger) Naming(link v1.LinkReference) []*v1.CodeClaim { return l.byHolder.Find(linkKey(link)) }

// Mentioning returns the cached links that may declare or retire a code, or one
// nested under it. They must not be changed.
func (l *Ledger) Mentioning(domain, c string) []*v1.ShortLink {
	return l.byMention.Find(codeKey(domain, c))
}

// Reference returns the name by which claims know a link.
func Reference(link client.Object) v1.LinkReference {
	return v1.LinkReference{Namespace: link.GetNamespace(), Name: link.GetName()}
}
