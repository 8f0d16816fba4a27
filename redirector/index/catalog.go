package index

import (
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// catalog presents an Index as a resolve.Catalog. Its caller holds the index's lock.
type catalog struct{ index *Index }

func (c catalog) Claim(domain string, spelling resolve.Spelling) (resolve.Claim, bool) {
	if claim := c.index.claim(domain, spelling); claim != nil {
		return claim.forResolve(), true
	}
	return resolve.Claim{}, false
}

func (c catalog) Link(id LinkID) (resolve.Link, bool) {
	if link := c.index.links[id]; link != nil {
		return link.forResolve(), true
	}
	return resolve.Link{}, false
}

func (c catalog) IsRetired(claim resolve.Claim) bool {
	return c.index.retired[retirement{claim.Holder.Namespace, codeKey{claim.Domain, claim.Matching, code.Key(claim.Code, claim.Matching)}}] > 0
}

func (c catalog) NamespaceLabels(name string) (labels.Set, bool) {
	set, found := c.index.namespaces[name]
	return set, found
}

func (c catalog) Blocks() *block.Set { return c.index.blocks.Load() }

// claim returns the claim on a code, or nil. As in resolve.FindClaim, a claim that was made under
// Exact matching wins over one that was made under IgnoreCase.
func (x *Index) claim(domain string, spelling resolve.Spelling) *Claim {
	t := x.tables[domain]
	if t == nil || spelling.TooLong() {
		return nil
	}
	if claim := t.exact[spelling.ExactKey()]; claim != nil || len(t.ignoreCase) == 0 {
		return claim
	}
	var buffer [v1.MaxCodeLength]byte
	return t.ignoreCase[string(spelling.AppendIgnoreCaseKey(buffer[:0]))]
}
