package transfer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/formats"
	"github.com/shortlink-operator/shortlink/internal/gitops/tracking"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// plan is the state of two namespaces at one moment, and what a transfer between them has left to do.
type plan struct {
	from, to string
	domains  map[string]*route.Domain
	// old and present are the links of the two namespaces, by name.
	old, present map[string]*v1.ShortLink
	// staying and arrived are the claims of the two namespaces.
	staying, arrived []*v1.CodeClaim
	// held has, by the name of an old link, the claims that name it or that are being transferred from it.
	held map[string][]*v1.CodeClaim
	// declaring has the new namespace's links by the codes that they declare.
	declaring map[codeKey][]*v1.ShortLink

	moves []*move
	// finished has the names of the links whose transfer is done, and missing those that are not known at all.
	finished map[string]bool
	missing  []string
	claims   []claimMove
	// unfinished are the claims that have moved, and whose transfer.from is still to be cleared.
	unfinished []*v1.CodeClaim
}

// move is the transfer of one link.
type move struct {
	name string
	// source is the old link. It is nil if that has been deleted meanwhile.
	source *v1.ShortLink
	// successor is the new link as it is to be, and stored as it is now, or nil.
	successor, stored *v1.ShortLink
	record            record
	// target is what the successor's targetRef stands for, once that has been checked.
	target string
}

func (m *move) needsWrite() bool { return m.stored == nil || recordOf(m.stored) != m.record }

func (m *move) isLeftForGitOps() bool {
	return m.source != nil && tracking.IsManaged(&m.source.ObjectMeta)
}

// codeKey is a code's lookup key in its domain.
type codeKey struct{ domain, key string }

func (p *plan) keyOf(domain, c string) codeKey {
	matching := v1.MatchExact
	if d := p.domains[domain]; d != nil {
		matching = d.Spec.CodeMatching
	}
	return codeKey{domain, code.Key(c, matching)}
}

func (t *transfer) plan(ctx context.Context) (*plan, error) {
	p, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	begun, done := map[string]*v1.ShortLink{}, map[string]*v1.ShortLink{}
	names := slices.Clone(t.names)
	for _, link := range p.present {
		switch r := recordOf(link); {
		case r.Namespace != t.from:
		case r.Done:
			done[r.Name] = link
		default:
			// A selector cannot find a link that an earlier run has deleted.
			if begun[r.Name] = link; p.old[r.Name] == nil {
				names = append(names, r.Name)
			}
		}
	}
	var errs []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch source := p.old[name]; {
		case begun[name] != nil:
			errs = append(errs, p.resume(name, begun[name]))
		case done[name] != nil && (source == nil || p.hasSucceeded(done[name], source)):
			p.finished[name] = true
		case source == nil:
			p.missing = append(p.missing, name)
		default:
			errs = append(errs, p.begin(source))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for _, claim := range p.arrived {
		if from := claim.Spec.TransferredFrom(); from.Namespace == t.from && (p.old[from.Name] == nil || slices.Contains(names, from.Name)) {
			p.unfinished = append(p.unfinished, claim)
		}
	}
	return p, p.planClaims(t.all)
}

// read reads the links before the claims, so that it has a claim for every code in a status.
func (t *transfer) read(ctx context.Context) (p *plan, err error) {
	p = &plan{from: t.from, to: t.to, finished: map[string]bool{}, held: map[string][]*v1.CodeClaim{}, declaring: map[codeKey][]*v1.ShortLink{}}
	if p.domains, err = cli.ListDomains(ctx, t.kube); err != nil {
		return nil, err
	}
	if p.old, p.staying, err = readNamespace(ctx, t.kube, t.from); err != nil {
		return nil, err
	}
	if p.present, p.arrived, err = readNamespace(ctx, t.kube, t.to); err != nil {
		return nil, err
	}
	for _, claim := range slices.Concat(p.staying, p.arrived) {
		for _, link := range []v1.LinkReference{claim.Spec.Link, claim.Spec.TransferredFrom()} {
			if link.Namespace == t.from && link.Name != "" {
				p.held[link.Name] = append(p.held[link.Name], claim)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.present)) {
		link := p.present[name]
		for _, c := range link.Spec.DeclaredCodes() {
			key := p.keyOf(link.Spec.Domain, c)
			p.declaring[key] = append(p.declaring[key], link)
		}
	}
	return p, nil
}

func readNamespace(ctx context.Context, kube client.Client, namespace string) (map[string]*v1.ShortLink, []*v1.CodeClaim, error) {
	links, err := cli.ListLinks(ctx, kube, namespace, labels.Everything())
	if err != nil {
		return nil, nil, err
	}
	byName := map[string]*v1.ShortLink{}
	for i := range links {
		byName[links[i].Name] = &links[i]
	}
	claims, err := cli.ListClaims(ctx, kube, client.MatchingFields{"spec.link.namespace": namespace})
	var binding []*v1.CodeClaim
	for i := range claims {
		if code.Binding(&claims[i]) {
			binding = append(binding, &claims[i])
		}
	}
	return byName, binding, err
}

// hasSucceeded reports whether a link is what GitOps has left behind after its transfer to successor. If the
// codes were transferred back since, the successor has none.
func (p *plan) hasSucceeded(successor, link *v1.ShortLink) bool {
	return recordOf(successor).UID == link.UID && slices.ContainsFunc(p.arrived, func(claim *v1.CodeClaim) bool {
		return claim.Spec.Link.Name == successor.Name && slices.Contains(claim.Spec.FormerNamespaces(), p.from)
	})
}

// servedCodes returns the codes that lead to an old link or are about to, those of its status first. It goes by
// the claims, since a status may lag or be forged.
func (p *plan) servedCodes(link *v1.ShortLink) (codes []string) {
	var unlisted []string
	for _, claim := range p.held[link.Name] {
		spec := &claim.Spec
		switch {
		case spec.Domain != link.Spec.Domain, code.Contains(link.Spec.RetiredCodes, spec.Code, spec.CodeMatching):
		case code.Same(link.Status.Code, spec.Code, spec.CodeMatching):
			codes = append(codes, spec.Code)
		case resolve.Wants(&link.Spec, spec), code.Contains(link.Status.Aliases, spec.Code, spec.CodeMatching):
			unlisted = append(unlisted, spec.Code)
		}
	}
	slices.Sort(unlisted)
	return append(codes, unlisted...)
}

// copyOf returns an old link as it is to be in the new namespace.
func (p *plan) copyOf(source *v1.ShortLink) (*v1.ShortLink, error) {
	link := source.DeepCopy()
	link.Status = v1.ShortLinkStatus{Aliases: slices.DeleteFunc(p.servedCodes(source), func(c string) bool { return p.declares(source, source.Spec.Domain, c) })}
	pinned, err := formats.Pinned(link)
	if err != nil {
		return nil, fmt.Errorf("link %s/%s would need more than %d aliases to pin its generated codes: retire one, or move some aliases to another link", p.from, source.Name, v1.MaxAliases)
	}
	pinned.Namespace, pinned.Spec.Domain = p.to, source.Spec.Domain
	tracking.RemoveMarks(&pinned.ObjectMeta)
	return pinned, nil
}

func (p *plan) declares(link *v1.ShortLink, domain, c string) bool {
	return link.Spec.Domain == domain && p.contains(domain, link.Spec.DeclaredCodes(), c)
}

func (p *plan) contains(domain string, codes []string, c string) bool {
	return slices.ContainsFunc(codes, func(other string) bool { return p.keyOf(domain, other) == p.keyOf(domain, c) })
}

// begin plans the move of a link that has no successor yet.
func (p *plan) begin(source *v1.ShortLink) error {
	successor, err := p.copyOf(source)
	if err != nil {
		return err
	}
	m := &move{name: source.Name, source: source, successor: successor}
	m.record = record{TransferSource: v1.TransferSource{Namespace: p.from, Name: source.Name, UID: source.UID}, Spec: digestOf(successor)}
	// Codes that the old link only asks for do not count, since another link may have them by right.
	for _, c := range p.servedCodes(source) {
		if links := p.declaring[p.keyOf(source.Spec.Domain, c)]; len(links) > 1 || len(links) == 1 && m.stored != nil && m.stored != links[0] {
			return fmt.Errorf("several links of namespace %s declare codes of link %s/%s, such as %q: leave them to one", p.to, p.from, source.Name, c)
		} else if len(links) == 1 {
			m.stored = links[0]
		}
	}
	if m.stored == nil && p.present[source.Name] != nil {
		return fmt.Errorf("namespace %s has another link named %s: rename one of the two, or have that one declare the codes of %s/%[2]s", p.to, source.Name, p.from)
	}
	if m.stored != nil {
		if r := recordOf(m.stored); r.Name != "" && !r.Done || slices.ContainsFunc(p.moves, func(other *move) bool { return other.stored == m.stored }) {
			return fmt.Errorf("link %s/%s declares codes of %s/%s, and is the successor of another link too: transfer one after the other", p.to, m.stored.Name, p.from, source.Name)
		}
		m.successor, m.record.Spec = m.stored.DeepCopy(), ""
		if err := p.checkAdopted(m); err != nil {
			return err
		}
	}
	p.add(m)
	return nil
}

// resume plans the rest of a move that has begun, and carries over any edit of the old link.
func (p *plan) resume(name string, stored *v1.ShortLink) error {
	m := &move{name: name, source: p.old[name], stored: stored, successor: stored.DeepCopy(), record: recordOf(stored)}
	defer p.add(m)
	if m.source == nil {
		return nil
	}
	if m.record.UID = m.source.UID; m.record.Spec == "" {
		return p.checkAdopted(m)
	}
	switch fresh, err := p.copyOf(m.source); {
	case err != nil:
		return err
	case digestOf(fresh) == m.record.Spec:
	case digestOf(stored) == m.record.Spec, digestOf(stored) == digestOf(fresh):
		m.successor.Spec, m.record.Spec = fresh.Spec, digestOf(fresh)
	default:
		return fmt.Errorf("link %s/%s and its copy in namespace %s were both edited during the transfer: delete the one whose edit is to be dropped", p.from, name, p.to)
	}
	return nil
}

func (p *plan) add(m *move) {
	m.record.setOn(m.successor)
	p.moves = append(p.moves, m)
}

// checkAdopted checks that a link which existed before serves what the old link serves, and nothing that it has retired.
func (p *plan) checkAdopted(m *move) error {
	domain := m.source.Spec.Domain
	for _, c := range p.servedCodes(m.source) {
		if !p.declares(m.successor, domain, c) {
			return fmt.Errorf("link %s/%s declares some codes of %s/%s, but not %q: add that to its aliases", p.to, m.successor.Name, p.from, m.name, c)
		}
	}
	for _, claim := range p.held[m.name] {
		if c := claim.Spec.Code; resolve.ClaimOf(&claim.Spec).RetiredBy(&m.source.Spec) && resolve.Wants(&m.successor.Spec, &claim.Spec) && !p.declares(m.successor, domain, c) {
			return fmt.Errorf("link %s/%s would serve the generated code %q, which %s/%s has retired: add that to its retiredCodes", p.to, m.successor.Name, c, p.from, m.name)
		}
	}
	return nil
}
