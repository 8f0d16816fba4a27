package claims

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

const (
	claimsByLink = "claimsByLink"
	linksByCode  = "linksByCode"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &v1.CodeClaim{}, claimsByLink, func(object client.Object) []string {
			claim, ok := object.(*v1.CodeClaim)
			if !ok || claim.Spec.Link.Name == "" || !code.Binding(claim) {
				return nil
			}
			return []string{linkKey(claim.Spec.Link)}
		}),
		indexer.IndexField(ctx, &v1.ShortLink{}, linksByCode, func(object client.Object) []string {
			link, ok := object.(*v1.ShortLink)
			if !ok {
				return nil
			}
			var keys []string
			for _, c := range append(link.Spec.DeclaredCodes(), link.Spec.RetiredCodes...) {
				keys = append(keys, codeKey(link.Spec.Domain, c))
				for ancestor := range code.Ancestors(c) {
					keys = append(keys, codeKey(link.Spec.Domain, ancestor))
				}
			}
			return keys
		}),
	)
}

func linkKey(link v1.LinkReference) string { return link.Namespace + "/" + link.Name }

// codeKey ignores case, since an index cannot know the domain's matching. So
// what it finds may be too much, and is never too little.
func codeKey(domain, c string) string { return domain + "/" + code.Key(c, v1.MatchIgnoreCase) }

// Naming returns the cached claims that name a link, in any domain. They must not be changed.
func (l *Ledger) Naming(ctx context.Context, link v1.LinkReference) ([]v1.CodeClaim, error) {
	var list v1.CodeClaimList
	err := l.cache.List(ctx, &list, client.MatchingFields{claimsByLink: linkKey(link)}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Mentioning returns the cached links that may declare or retire a code, or one
// nested under it. They must not be changed.
func (l *Ledger) Mentioning(ctx context.Context, domain, c string) ([]v1.ShortLink, error) {
	var list v1.ShortLinkList
	err := l.cache.List(ctx, &list, client.MatchingFields{linksByCode: codeKey(domain, c)}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Reference returns the name by which claims know a link.
func Reference(link client.Object) v1.LinkReference {
	return v1.LinkReference{Namespace: link.GetNamespace(), Name: link.GetName()}
}
