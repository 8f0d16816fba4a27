package claims

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
)

// maxCandidates bounds one pass, so that one link cannot keep a worker for ever.
const maxCandidates = 1000

// generatedCodes returns the link's generated codes, oldest first. If it has
// none and declares no code, it gets one.
func (p *pass) generatedCodes(ctx context.Context) ([]string, error) {
	claims, unconfirmed, err := p.generatedClaims(ctx)
	if err != nil {
		return nil, err
	}
	if len(claims) == 0 && p.link.Spec.Code == "" {
		return p.generate(ctx, unconfirmed)
	}
	for _, attempt := range unconfirmed {
		p.Ledger.abandon(attempt)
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

// generatedClaims looks wherever such a claim can be known: the cache, the
// status, and this replica's attempts. Those that came to nothing, so far, are
// returned as unconfirmed.
func (p *pass) generatedClaims(ctx context.Context) (claims []*v1.CodeClaim, unconfirmed []*v1.CodeClaim, err error) {
	keep := func(claim *v1.CodeClaim) {
		if p.isGenerated(claim) && !slices.ContainsFunc(claims, func(c *v1.CodeClaim) bool { return c.Name == claim.Name }) {
			claims = append(claims, claim)
		}
	}
	attempts := p.Ledger.attempts(p.self)
	for _, claim := range p.Ledger.Naming(p.self) {
		keep(claim)
	}
	for _, attempt := range attempts {
		claim, err := p.Ledger.readLive(ctx, attempt.Name)
		switch {
		case err != nil:
			return nil, nil, err
		case claim == nil && attempt.Spec.Domain == p.domain.Name:
			unconfirmed = append(unconfirmed, attempt)
		case !p.names(claim):
			p.Ledger.abandon(attempt)
		}
		keep(claim)
	}
	for _, c := range p.link.Status.Codes() {
		claim, err := p.find(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		keep(claim)
	}
	return claims, unconfirmed, nil
}

func (p *pass) isGenerated(claim *v1.CodeClaim) bool {
	return p.names(claim) && claim.Spec.Origin == v1.OriginGenerated && claim.Spec.Domain == p.domain.Name &&
		claim.Spec.CodeMatching == p.matching && !p.retired(claim.Spec.Code)
}

// generate claims the first free candidate. The code in the status comes first,
// so that a link keeps it through a move or a loss of claims; then any create
// that failed, since the API server may yet carry it out; then new ones.
func (p *pass) generate(ctx context.Context, unconfirmed []*v1.CodeClaim) ([]string, error) {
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
		case p.Ledger.inNamespace(p.domain.Name, p.self.Namespace) >= p.limit():
			p.refuseAtLimit() // before a number is drawn in vain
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

func (p *pass) mayGenerate(c string) bool {
	_, nested := code.FirstSegment(c)
	if nested || p.domain.AdmitDeclared(&p.link.Spec, c) != nil || p.among(p.link.Spec.DeclaredCodes(), c) {
		return false
	}
	for _, link := range p.Ledger.Mentioning(p.domain.Name, c) {
		for _, declared := range link.Spec.DeclaredCodes() {
			if segment, _ := code.FirstSegment(declared); p.same(segment, c) {
				return false
			}
		}
	}
	return true
}
