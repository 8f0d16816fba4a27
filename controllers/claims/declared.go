package claims

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// reserveRetired keeps the link's retired codes from strangers. Who holds one
// does not matter.
func (p *pass) reserveRetired(ctx context.Context) error {
	for _, c := range p.link.Spec.RetiredCodes {
		if refusal := p.domain.AdmitRetired(c); refusal != nil {
			p.refuse(refusal)
			continue
		}
		allowed, _, err := p.ensureFirstSegment(ctx, c)
		if allowed {
			_, err = p.ensure(ctx, generate.Candidate{Code: c}, v1.OriginReserved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// declaredCodes claims code and aliases, and returns those that the link holds.
func (p *pass) declaredCodes(ctx context.Context) ([]string, error) {
	var held []string
	for _, c := range p.link.Spec.DeclaredCodes() {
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

func (p *pass) declare(ctx context.Context, c string) (held bool, err error) {
	allowed, taken, err := p.ensureFirstSegment(ctx, c)
	if err != nil {
		return false, err
	}
	var claim *v1.CodeClaim
	if allowed {
		claim, err = p.ensure(ctx, generate.Candidate{Code: c}, v1.OriginDeclared)
	} else {
		// A code that was granted while its prefix was shared outlives the sharing.
		claim, err = p.find(ctx, c)
	}

	switch {
	case err != nil:
		return false, err
	case p.names(claim):
		return true, nil
	case claim != nil && claim.Spec.Link.Namespace == p.self.Namespace:
		return p.takeOver(ctx, claim, c)
	case taken:
		segment, _ := code.FirstSegment(c)
		p.refuse(route.Refuse(v1.ReasonCodeTaken,
			"code %q is under %q, which is taken in domain %q: choose another first segment, or ask an administrator to make it a shared prefix",
			c, segment, p.domain.Name))
	case claim != nil:
		p.refuse(route.Refuse(v1.ReasonCodeTaken,
			"code %q is taken in domain %q: choose another code, or ask an administrator to release it", c, p.domain.Name))
	}
	return false, nil
}

// ensureFirstSegment reports whether the link may claim c as far as its first
// segment goes and, if not, whether that is because another namespace has it.
func (p *pass) ensureFirstSegment(ctx context.Context, c string) (allowed, taken bool, err error) {
	segment, nested := code.FirstSegment(c)
	if !nested {
		return true, false, nil
	}
	claim, err := p.ensure(ctx, generate.Candidate{Code: segment}, v1.OriginReserved)
	if claim == nil {
		return false, false, err
	}
	allowed = claim.Spec.Link.Namespace == p.self.Namespace || p.domain.IsSharedPrefix(segment)
	return allowed, !allowed, nil
}

// takeOver moves a claim of this namespace to the link, unless its holder
// wants it. That is how a resource is renamed without losing its URL.
func (p *pass) takeOver(ctx context.Context, claim *v1.CodeClaim, c string) (held bool, err error) {
	if name := claim.Spec.Link.Name; name != "" {
		// The cache may not show yet that the holder exists, or wants the code again.
		holder := &v1.ShortLink{}
		err := p.Ledger.live.Get(ctx, client.ObjectKey{Namespace: p.self.Namespace, Name: name}, holder)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading link %q, which holds code %q: %w", name, c, err)
		}
		if err == nil && route.Wants(&holder.Spec, &claim.Spec) {
			p.refuse(route.Refuse(v1.ReasonCodeTaken,
				"code %q is held by link %q of this namespace: choose another code, or delete that link, or have it give the code up", c, name))
			return false, nil
		}
	}
	claim.Spec.Link, claim.Spec.Origin = p.self, v1.OriginDeclared
	if err := p.Ledger.live.Update(ctx, claim); err != nil {
		return false, fmt.Errorf("taking over code %q: %w", c, err)
	}
	p.Metrics.takeOvers.Inc()
	return true, nil
}
