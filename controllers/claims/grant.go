package claims

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Grant is the codes that a link holds, as its status should show them.
type Grant struct {
	Code    string
	Aliases []string
	// Refusal is the first reason why the link lacks a code that it asks for.
	Refusal *route.Refusal
}

// Granter runs the claim protocol.
type Granter struct {
	Ledger  *Ledger
	Source  generate.Source
	Metrics *Metrics
}

// pass is one run of the protocol, for one link in one domain.
type pass struct {
	*Granter
	link     *v1.ShortLink
	self     v1.LinkReference
	domain   *route.Domain
	matching v1.CodeMatching
	refusal  *route.Refusal
}

// Grant claims what a link asks for and may have. After an error nothing is
// known, and the caller must start again; the order of the steps makes that safe.
func (g *Granter) Grant(ctx context.Context, link *v1.ShortLink, domain *route.Domain) (Grant, error) {
	p := &pass{Granter: g, link: link, self: Reference(link), domain: domain, matching: domain.Spec.CodeMatching}
	if err := p.reserveRetired(ctx); err != nil {
		return Grant{}, err
	}
	generated, err := p.generatedCodes(ctx)
	if err != nil {
		return Grant{}, err
	}
	declared, err := p.declaredCodes(ctx)
	if err != nil {
		return Grant{}, err
	}
	main, err := p.mainCode(ctx, declared, generated)
	if err != nil {
		return Grant{}, err
	}

	grant := Grant{Code: main, Refusal: p.refusal}
	for _, c := range slices.Concat(declared, generated) {
		if !p.same(c, main) && !p.among(grant.Aliases, c) && len(grant.Aliases) < v1.MaxStatusCodes {
			grant.Aliases = append(grant.Aliases, c)
		}
	}
	return grant, nil
}

// Held is what the cache knows of a link's claims in its domain.
type Held struct {
	// Generated are its generated codes, less the retired.
	Generated []string
	// Main is true if the claim on status.code names it.
	Main bool
}

// Held claims nothing, so it serves for a link that may yet be refused.
func (l *Ledger) Held(link *v1.ShortLink) (held Held) {
	for _, naming := range l.Naming(Reference(link)) {
		claim := &naming.Spec
		held.Main = held.Main || claim.Domain == link.Spec.Domain && code.Same(claim.Code, link.Status.Code, claim.CodeMatching)
		if claim.Origin == v1.OriginGenerated && route.Wants(&link.Spec, claim) {
			held.Generated = append(held.Generated, claim.Code)
		}
	}
	return held
}

// mainCode picks status.code. A link whose new code is refused keeps its old one.
func (p *pass) mainCode(ctx context.Context, declared, generated []string) (string, error) {
	wanted, shown := p.link.Spec.Code, p.link.Status.Code
	if wanted != "" && p.among(declared, wanted) {
		return wanted, nil
	}
	if wanted != "" && shown != "" && !p.retired(shown) {
		if claim, err := p.find(ctx, shown); err != nil || p.names(claim) {
			return shown, err
		}
	}
	if len(generated) == 0 {
		return "", nil
	}
	return generated[max(0, slices.IndexFunc(generated, func(c string) bool { return p.same(c, shown) }))], nil
}

// find returns the claim on a code, or nil. A code that the status lists is
// being served, so the cache alone cannot take it away.
func (p *pass) find(ctx context.Context, c string) (*v1.CodeClaim, error) {
	name := code.ClaimName(p.domain.Name, c, p.matching)
	claim, err := p.Ledger.find(ctx, name)
	if err == nil && !p.names(claim) && p.among(p.link.Status.Codes(), c) {
		return p.Ledger.readLive(ctx, name)
	}
	return claim, err
}

// ensure returns the claim on a code, which it creates if there is none. At the
// namespace's limit it records that refusal, and returns nil.
func (p *pass) ensure(ctx context.Context, candidate generate.Candidate, origin v1.Origin) (*v1.CodeClaim, error) {
	if claim, err := p.find(ctx, candidate.Code); claim != nil || err != nil {
		return claim, err
	}
	wanted := &v1.CodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: code.ClaimName(p.domain.Name, candidate.Code, p.matching)},
		Spec: v1.CodeClaimSpec{
			Domain: p.domain.Name, Code: candidate.Code, CodeMatching: p.matching,
			Link: p.self, Origin: origin, Number: candidate.Number,
		},
	}
	if origin == v1.OriginReserved {
		wanted.Spec.Link.Name = ""
	}
	claim, created, err := p.Ledger.create(ctx, wanted, p.limit())
	if errors.Is(err, errLimit) {
		p.refuseAtLimit()
		return nil, nil
	}
	if created {
		p.Metrics.grants.WithLabelValues(string(origin)).Inc()
	}
	return claim, err
}

func (p *pass) limit() int { return int(p.domain.Spec.MaxCodesPerNamespace) }

func (p *pass) refuseAtLimit() {
	p.refuse(route.Refuse(v1.ReasonCodeLimitReached,
		"this namespace has all of the %d codes that domain %q allows it, counting those of deleted links: ask an administrator to release some, or to raise maxCodesPerNamespace",
		p.limit(), p.domain.Name))
}

func (p *pass) refuse(refusal *route.Refusal) {
	if p.refusal == nil {
		p.refusal = refusal
	}
}

func (p *pass) names(claim *v1.CodeClaim) bool      { return claim != nil && claim.Spec.Link == p.self }
func (p *pass) same(a, b string) bool               { return code.Same(a, b, p.matching) }
func (p *pass) among(codes []string, c string) bool { return code.Contains(codes, c, p.matching) }
func (p *pass) retired(c string) bool               { return p.among(p.link.Spec.RetiredCodes, c) }
