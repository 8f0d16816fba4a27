package index

import (
	"fmt"
	"math/rand/v2"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

var fewCodes = []string{"a", "A", "b", "é", "É"}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func someCodes(r *rand.Rand, oneIn int) (codes []string) {
	for _, c := range fewCodes {
		if r.IntN(oneIn) == 0 {
			codes = append(codes, c)
		}
	}
	return codes
}

// changeAtRandom makes one change of any kind, among so few names that the objects often refer to each other.
func changeAtRandom(r *rand.Rand, x *Index) {
	id := LinkID{Namespace: "docs", Name: pick(r, "one", "two")}
	switch r.IntN(9) {
	case 0:
		x.ChangeDomain(nil, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1.LinkDomainSpec{
			URL: "https://go.example.com", AllowedTargetHosts: pick(r, nil, nil, []string{"example.org"}),
			NamespaceSelector: pick(r, nil, &metav1.LabelSelector{MatchLabels: map[string]string{"links": "yes"}}),
		}})
	case 1:
		x.ChangeNamespace(nil, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "docs", Labels: map[string]string{"links": pick(r, "yes", "yes", "no")}}})
	case 2:
		x.ChangeLink(x.links[id], nil)
	case 8:
		x.SetBlocks(block.NewSet([]*v1.LinkBlock{{Spec: pick(r,
			v1.LinkBlockSpec{}, v1.LinkBlockSpec{}, v1.LinkBlockSpec{TargetHosts: []string{"example.org"}},
			v1.LinkBlockSpec{Codes: []v1.BlockedCode{{Domain: "default", Code: pick(r, fewCodes...)}}},
		)}}))
	case 3, 4:
		claim := sampleClaim(pick(r, fewCodes...), pick(r, v1.MatchExact, v1.MatchIgnoreCase), pick(r, v1.OriginDeclared, v1.OriginGenerated))
		claim.Spec.Link.Name = pick(r, "one", "one", "two", "")
		if r.IntN(3) == 0 {
			claim.Spec.Transfer = &v1.Transfer{From: &v1.TransferSource{Namespace: "docs", Name: pick(r, "one", "two")}}
		}
		x.ChangeClaim(NewClaim(claim), pick(r, NewClaim(claim), NewClaim(claim), nil))
	default:
		link := NewLink(&v1.ShortLink{
			ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name},
			Spec: v1.ShortLinkSpec{
				Domain: pick(r, "default", "default", "default", "other"), Aliases: someCodes(r, 2), RetiredCodes: someCodes(r, 8),
				Target: pick(r, fmt.Sprint("https://example.com/", r.Int()), "https://example.org/", "https://go.example.com/a", "invalid"),
			},
			Status: v1.ShortLinkStatus{Code: pick(r, fewCodes...), Aliases: someCodes(r, 2)},
		})
		x.ChangeLink(x.links[id], pick(r, link, link, link, link.stub()))
	}
}

func TestARememberedStandingIsNeverOutOfDate(t *testing.T) {
	r, x, seen := rand.New(rand.NewPCG(1, 2)), New(), map[resolve.Standing]bool{}
	for step := range 20_000 {
		changeAtRandom(r, x)
		domain := x.Domain("go.example.com")
		if domain == nil {
			continue
		}
		for _, c := range someCodes(r, 2) {
			want := resolve.Code(catalog{x}, domain, resolve.Spell(c))
			claim, standing := x.find(domain, resolve.Spell(c))
			if seen[standing] = true; standing != want.Standing {
				t.Fatalf("step %d: %q has standing %d, want %d", step, c, standing, want.Standing)
			}
			if standing != resolve.Served {
				continue
			}
			if link, served := x.serving(claim); link.ID != want.Link.ID || *served != *want.Link.Route {
				t.Fatalf("step %d: %q leads to %v, want %v", step, c, served.MainTarget(), want.Link.Route.MainTarget())
			}
		}
	}
	for standing := resolve.Unclaimed; standing <= resolve.Deleted; standing++ {
		if !seen[standing] {
			t.Errorf("no code had standing %d", standing)
		}
	}
}

func TestALookupInAReplacedDomainIsNotRemembered(t *testing.T) {
	x := New()
	allowing := func(host string) *v1.LinkDomain {
		return &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1.LinkDomainSpec{URL: "https://go.example.com", AllowedTargetHosts: []string{host}}}
	}
	x.ChangeLink(nil, NewLink(sampleLink("wiki", v1.ShortLinkSpec{Target: "https://example.com/"})))
	x.ChangeClaim(nil, NewClaim(sampleClaim("wiki", v1.MatchExact, v1.OriginDeclared)))
	x.ChangeDomain(nil, allowing("example.com"))
	replaced := x.Domain("go.example.com")
	x.ChangeDomain(nil, allowing("example.org"))
	x.Lookup(replaced, "wiki")
	if got := x.Lookup(x.Domain("go.example.com"), "wiki").Standing; got != Withheld {
		t.Errorf("got standing %d, want Withheld", got)
	}
}
