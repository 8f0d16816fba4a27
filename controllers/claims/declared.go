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
	allowed, taken, err := p.ensureAncestors(ctx, c)
	if err != nil {
		return false, err
	}
	var claim *v1.CodeClaim
	if allowed {
		claim, err = p.ensure(ctx, generate.Candidate{Code: c}, v1.OriginDeclared)
	} else {
		// A code that was granted is kept, whatever has become of those above it.
		claim, err = p.find(ctx, c)
	}

	switch {
	case err != nil:
		return false, err
	case p.names(claim):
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

// ensureAncestors reports whether the link may claim c as far as the codes above
// it go and, if another namespace has one of those, which.
func (p *pass) ensureAncestors(ctx context.Context, c string) (allowed bool, taken string, err error) {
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
	// Under a shared prefix, paths below another namespace's code may be in print as its subpaths.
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
