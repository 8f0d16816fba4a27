package claims

import (
	"context"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// reserveRetired makes sure that each of the link's retired codes has a claim, so that no other namespace
// can take it. If a code already has a claim, it does not matter whose that is.
func (p *protocolRun) reserveRetired(ctx context.Context) error {
	for _, c := range p.link.Spec.RetiredCodes {
		if err := p.yield(); err != nil {
			return err
		}
		if refusal := p.domain.AdmitRetired(c); refusal != nil {
			p.refuse(refusal)
			continue
		}
		allowed, _, err := p.ensureAncestors(ctx, c)
		if allowed {
			_, err = p.ensure(ctx, generate.Candidate{Code: c}, v1.OriginReserved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// declaredCodes claims the link's spec.code and spec.aliases, and returns those that it holds afterwards.
func (p *protocolRun) declaredCodes(ctx context.Context) ([]string, error) {
	var held []string
	for _, c := range p.link.Spec.DeclaredCodes() {
		if err := p.yield(); err != nil {
			return nil, err
		}
		if refusal := p.domain.AdmitDeclared(&p.link.Spec, c); refusal != nil {
			p.refuse(refusal)
			continue
		}
		ok, err := p.declare(ctx, c)
		if err != nil {
			return nil, err
		}
		if ok {
			held = append(held, c)
		}
	}
	return held, nil
}

// declare claims one declared code, or records why the link cannot have it.
func (p *protocolRun) declare(ctx context.Context, c string) (held bool, err error) {
	allowed, taken, err := p.ensureAncestors(ctx, c)
	if err != nil {
		return false, err
	}
	var claim *v1.CodeClaim
	if allowed {
		claim, err = p.ensure(ctx, generate.Candidate{Code: c}, v1.OriginDeclared)
	} else {
		// The link may not create this claim. But if it was granted the code earlier, it keeps it, whoever
		// owns the codes above it now.
		claim, err = p.find(ctx, c)
	}

	switch {
	case err != nil:
		return false, err
	case p.owns(claim):
		return true, nil
	case claim != nil && claim.Spec.Link.Namespace == p.self.Namespace:
		return p.takeOver(ctx, claim, c)
	case taken != "":
		p.refuse(route.Refuse(v1.ReasonCodeTaken,
			"code %q is under %q, which is taken in domain %q: choose a code outside it, or ask an administrator for a shared prefix",
			c, taken, p.domain.Name))
	case claim != nil:
		p.refuse(route.Refuse(v1.ReasonCodeTaken,
			"code %q is taken in domain %q: choose another code, or ask an administrator to release it", c, p.domain.Name))
	}
	return false, nil
}

// ensureAncestors checks the codes that c is nested under, such as team and team/docs for team/docs/api,
// and reserves the first segment if it is free. It reports whether they allow the link to claim c. If one
// belongs to another namespace, it returns that code as taken.
func (p *protocolRun) ensureAncestors(ctx context.Context, c string) (allowed bool, taken string, err error) {
	segment, nested := code.FirstSegment(c)
	if !nested {
		return true, "", nil
	}
	claim, err := p.ensure(ctx, generate.Candidate{Code: segment}, v1.OriginReserved)
	switch {
	case claim == nil:
		return false, "", err
	case !p.domain.IsSharedPrefix(segment) && claim.Spec.Link.Namespace != p.self.Namespace:
		return false, segment, nil
	}
	// Even under a shared prefix, c may not lie below another namespace's code. That link may forward its
	// subpaths, and people may already be using the URL of c to reach one.
	for ancestor := range code.Ancestors(c) {
		if ancestor == segment {
			continue
		}
		claim, err := p.Ledger.find(ctx, code.ClaimName(p.domain.Name, ancestor, p.matching))
		if err != nil || claim != nil && claim.Spec.Link.Namespace != p.self.Namespace {
			return false, ancestor, err
		}
	}
	return true, "", nil
}
