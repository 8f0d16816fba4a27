package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/targetref"
)

// admit returns every reason for which the controller would refuse the links or claims in the new namespace.
func (t *transfer) admit(ctx context.Context, p *plan) error {
	// Once the old links are gone, nothing is gained by leaving a transfer unfinished.
	if len(p.moves) > 0 && !slices.ContainsFunc(p.moves, func(m *move) bool { return m.source != nil }) {
		return nil
	}
	namespace := cli.EmptyNamespace()
	if err := t.kube.Get(ctx, client.ObjectKey{Name: t.to}, namespace); err != nil {
		return fmt.Errorf("read namespace %s, which must exist: %w", t.to, err)
	}
	blocks, _, err := cli.ReadBlocks(ctx, t.kube)
	if err != nil {
		return err
	}
	var errs []error
	arriving, present := map[string]int{}, map[string]int{}
	for _, m := range p.moves {
		arriving[m.successor.Spec.Domain] = 0 // The domain must admit even a link that has no code.
		errs = append(errs, t.admitLink(ctx, m, p.domains[m.successor.Spec.Domain], blocks))
	}
	for _, step := range p.claims {
		arriving[step.after.Spec.Domain]++
	}
	for _, claim := range p.arrived {
		present[claim.Spec.Domain]++
	}
	for _, name := range slices.Sorted(maps.Keys(arriving)) {
		switch domain := p.domains[name]; {
		case domain == nil: // Claims outlive their domain.
		case domain.AdmitNamespace(namespace.Labels) != nil:
			errs = append(errs, fmt.Errorf("namespace %s does not match the namespaceSelector of domain %q: label it first", t.to, name))
		case arriving[name] > 0 && arriving[name]+present[name] > int(domain.Spec.MaxCodesPerNamespace):
			errs = append(errs, fmt.Errorf("namespace %s would have %d codes, and domain %q allows it %d: release some, or raise maxCodesPerNamespace",
				t.to, arriving[name]+present[name], name, domain.Spec.MaxCodesPerNamespace))
		}
	}
	return errors.Join(errs...)
}

func (t *transfer) admitLink(ctx context.Context, m *move, domain *route.Domain, blocks *block.Set) (err error) {
	if domain == nil {
		return fmt.Errorf("link %s/%s is in domain %q, which does not exist: create that, or change or delete the link", t.from, m.name, m.successor.Spec.Domain)
	}
	link := m.successor.DeepCopy()
	var refusal *route.Refusal
	if ref := link.Spec.TargetRef; ref != nil {
		if m.target, refusal, err = targetref.Resolve(ctx, t.kube, t.to, ref); err != nil {
			return err
		}
	}
	// A link that is refused or blocked today moves all the same, and stays so.
	if link.Status.Target = m.target; refusal == nil && cli.IsServed(m.source) {
		var parsed *route.Route
		if parsed, refusal = route.Of(link); refusal == nil {
			refusal = cmp.Or(resolve.BlockOfTargets(blocks, parsed), domain.Admit(parsed, link.Spec.DeclaredCodes()))
		}
	}
	if refusal != nil {
		return fmt.Errorf("link %s/%s would be refused: %s", t.to, link.Name, refusal.Message)
	}
	return nil
}
