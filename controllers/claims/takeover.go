package claims

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// takeOver moves a claim from another link of the same namespace to this one, unless that link still wants
// the code. This is how a ShortLink can be renamed without losing its URL.
//
// The cache may refuse a take-over. If it is stale, the event that brings it up to date queues this link
// again. Only a live read may allow one, because the cache may not show yet that the holder exists, or that
// it wants the code again.
func (p *protocolRun) takeOver(ctx context.Context, claim *v1.CodeClaim, c string) (held bool, err error) {
	holder := claim.Spec.Link
	switch cached, evicted := p.cachedLink(holder); {
	case evicted:
		// Its stub may lack its codes, and no event will tell when they are back.
		p.needsRecheck = true
		p.refuse(route.Refuse(v1.ReasonCodeTaken,
			"code %q is held by link %q of this namespace, which the controller has no memory for: choose another code, or shorten or delete that link", c, holder.Name))
		return false, nil
	case cached != nil && resolve.Wants(&cached.Spec, &claim.Spec):
		p.refuseHeld(c, holder)
		return false, nil
	}
	stored, err := p.Ledger.readWhole(ctx, claim)
	if err != nil {
		return false, fmt.Errorf("taking over code %q: %w", c, err)
	}
	if holder.Name != "" {
		live := &v1.ShortLink{}
		err := p.Ledger.live.Get(ctx, client.ObjectKey(holder), live)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading link %q, which holds code %q: %w", holder.Name, c, err)
		}
		if err == nil && resolve.Wants(&live.Spec, &claim.Spec) {
			p.needsRecheck = true
			p.refuseHeld(c, holder)
			return false, nil
		}
	}
	if err := p.Ledger.reassign(ctx, stored, p.self.Name); err != nil {
		return false, fmt.Errorf("taking over code %q: %w", c, err)
	}
	p.writes++
	p.Metrics.takeOvers.Inc()
	log.FromContext(ctx).Info("Code taken over", "domain", p.domain.Name, "code", c, "old", holder, "new", p.self)
	return true, nil
}

func (g *Granter) cachedLink(id v1.LinkReference) (link *v1.ShortLink, evicted bool) {
	if g.Links == nil {
		return g.Ledger.byMention.Get(client.ObjectKey(id)), false
	}
	return g.Links.Link(id)
}

func (p *protocolRun) refuseHeld(c string, holder v1.LinkReference) {
	p.refuse(route.Refuse(v1.ReasonCodeTaken,
		"code %q is held by link %q of this namespace: choose another code, or delete that link, or have it give the code up", c, holder.Name))
}

// readWhole reads a claim from the API server in order to update it, and returns a conflict unless it still
// has the version that the caller saw. A cached claim cannot be written back, because it has only the fields
// that the controller uses. The result is unstructured so that it also keeps the fields of a newer CRD.
func (l *Ledger) readWhole(ctx context.Context, seen *v1.CodeClaim) (*unstructured.Unstructured, error) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(v1.GroupVersion.WithKind("CodeClaim"))
	if err := l.live.Get(ctx, client.ObjectKey{Name: seen.Name}, stored); err != nil {
		return nil, err
	}
	if stored.GetResourceVersion() != seen.ResourceVersion {
		return nil, apierrors.NewConflict(v1.GroupVersion.WithResource("codeclaims").GroupResource(), seen.Name, errors.New("the claim has changed"))
	}
	return stored, nil
}

// reassign gives a claim from readWhole to another link of its namespace. It fails if the claim has changed
// since that read.
func (l *Ledger) reassign(ctx context.Context, stored *unstructured.Unstructured, link string) error {
	if err := errors.Join(
		unstructured.SetNestedField(stored.Object, link, "spec", "link", "name"),
		unstructured.SetNestedField(stored.Object, string(v1.OriginDeclared), "spec", "origin"),
	); err != nil {
		return err
	}
	return l.live.Update(ctx, stored)
}
