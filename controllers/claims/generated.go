package claims

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// maxCandidates limits the codes that one reconcile tries, so that one link cannot occupy a worker for
// ever.
const maxCandidates = 1000

// generatedCodes returns the link's generated codes, oldest first. If the link has none and has no
// spec.code, it generates one.
func (p *protocolRun) generatedCodes(ctx context.Context) ([]string, error) {
	claims, unconfirmed, err := p.generatedClaims(ctx)
	if err != nil {
		return nil, err
	}
	if len(claims) == 0 && p.link.Spec.Code == "" {
		return p.generate(ctx, unconfirmed)
	}
	for _, attempt := range unconfirmed {
		p.Ledger.dropAttempt(attempt)
	}
	slices.SortFunc(claims, func(a, b *v1.CodeClaim) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	codes := make([]string, len(claims))
	for i, claim := range claims {
		codes[i] = claim.Spec.Code
	}
	return codes, nil
}

// generatedClaims finds the link's generated claims in the three places that may know of them: the cache,
// this replica's pending attempts, and the link's status. An attempt whose claim does not exist is
// returned as unconfirmed, because the API server may still carry it out.
func (p *protocolRun) generatedClaims(ctx context.Context) (claims []*v1.CodeClaim, unconfirmed []*v1.CodeClaim, err error) {
	keep := func(claim *v1.CodeClaim) {
		if p.isGenerated(claim) && !slices.ContainsFunc(claims, func(c *v1.CodeClaim) bool { return c.Name == claim.Name }) {
			claims = append(claims, claim)
		}
	}
	for _, claim := range p.held.cached {
		keep(claim)
	}
	for _, attempt := range p.held.attempts {
		claim, err := p.Ledger.readLive(ctx, attempt.Name)
		switch {
		case err != nil:
			return nil, nil, err
		case claim == nil && attempt.Spec.Domain == p.domain.Name:
			unconfirmed = append(unconfirmed, attempt)
		case !p.owns(claim):
			p.Ledger.dropAttempt(attempt)
		}
		keep(claim)
	}
	for _, c := range p.link.Status.Codes() {
		claim, err := p.find(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		// A transfer deletes the old link and then ends, and the caches may show that in the other order. The link
		// would get a new code that nobody wants, so it is read live, which fails if it is gone.
		if claim != nil && slices.Contains(claim.Spec.FormerNamespaces(), p.self.Namespace) {
			if err := p.Ledger.live.Get(ctx, client.ObjectKey(p.self), &v1.ShortLink{}); err != nil {
				return nil, nil, err
			}
		}
		keep(claim)
	}
	return claims, unconfirmed, nil
}

// isGenerated reports whether claim is for a generated code that this link owns in this domain and has not
// retired.
func (p *protocolRun) isGenerated(claim *v1.CodeClaim) bool {
	return p.owns(claim) && claim.Spec.Origin == v1.OriginGenerated && claim.Spec.Domain == p.domain.Name &&
		claim.Spec.CodeMatching == p.matching && !p.retired(claim.Spec.Code)
}

// generate claims the first candidate that is free. It starts with the code in the link's status, so that
// the link keeps its code if it moves to another domain or the claims are lost. Next it retries the
// unconfirmed attempts, since the API server may still carry them out. Only then does it ask for new
// candidates.
func (p *protocolRun) generate(ctx context.Context, unconfirmed []*v1.CodeClaim) ([]string, error) {
	if refusal := p.domain.RequireCode(&p.link.Spec); refusal != nil {
		p.refuse(refusal)
		return nil, nil
	}
	first := []generate.Candidate{{Code: p.link.Status.Code}}
	for _, attempt := range unconfirmed {
		first = append(first, generate.Candidate{Code: attempt.Spec.Code, Number: attempt.Spec.Number})
	}
	generator := generate.New(p.domain.Name, p.domain.Spec.Codes, p.matching, p.link.Spec.Target, p.Source)
	for i := range maxCandidates {
		var candidate generate.Candidate
		var err error
		switch {
		case i < len(first):
			candidate = first[i]
		case p.Ledger.claimsInNamespace(p.domain.Name, p.self.Namespace) >= p.limit():
			p.refuseAtLimit() // checked here so that no number of the counter is wasted
			return nil, nil
		default:
			if candidate, err = generator.Next(ctx); err != nil {
				return nil, err
			}
		}

		if !p.mayGenerate(candidate.Code) {
			continue
		}
		claim, err := p.ensure(ctx, candidate, v1.OriginGenerated)
		if claim == nil {
			return nil, err
		}
		if p.isGenerated(claim) {
			return []string{claim.Spec.Code}, nil
		}
		p.Metrics.collisions.Inc()
	}
	return nil, fmt.Errorf("the last %d candidates for a code were all taken", maxCandidates)
}

// mayGenerate reports whether c may be a generated code. The domain must allow it, it must not be nested,
// and no link may declare it or a code under it. A blocked code is only ever given back to the link that had it.
func (p *protocolRun) mayGenerate(c string) bool {
	_, nested := code.FirstSegment(c)
	if nested || p.domain.AdmitDeclared(&p.link.Spec, c) != nil || p.containsCode(p.link.Spec.DeclaredCodes(), c) {
		return false
	}
	if p.Blocks != nil && c != p.link.Status.Code && resolve.BlockOfLink(p.Blocks.Current(), p.domain, nil, []string{c}) != nil {
		return false
	}
	for _, link := range p.Ledger.Mentioning(p.domain.Name, c) {
		for _, declared := range link.Spec.DeclaredCodes() {
			if segment, _ := code.FirstSegment(declared); p.sameCode(segment, c) {
				return false
			}
		}
	}
	return true
}
