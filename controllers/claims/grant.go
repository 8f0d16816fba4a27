package claims

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/generate"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Grant is the codes that a link holds, as its status should show them.
type Grant struct {
	Code    string
	Aliases []string
	// Refusal is the first reason why the link lacks a code that it asks for.
	Refusal *route.Refusal
}

// Granter runs the claim protocol, whose steps docs/architecture.md lists.
type Granter struct {
	Ledger  *Ledger
	Source  generate.Source
	Metrics *Metrics
	// Queue is the work queue that the links come from. It is optional.
	Queue workQueue
	// Links is needed only if the Ledger's cache holds stubs in place of large links.
	Links wholeLinks
	// Blocks keeps blocked codes from being generated. It is optional.
	Blocks blockSource
}

// ErrTransferring means that one of a link's codes is being transferred to another namespace. Its status must
// stay as it is, since the redirector serves the code by it. The end of the transfer changes the claim, and
// so queues the link again.
var ErrTransferring = errors.New("the link is being transferred")

// blockSource is the part of watch.Blocks that the protocol needs.
type blockSource interface {
	Current() *block.Set
}

// wholeLinks is the part of a watch.Keeper that the protocol needs.
type wholeLinks interface {
	Link(id v1.LinkReference) (link *v1.ShortLink, tooLarge bool)
}

// workQueue is what the protocol needs from the controller's work queue.
type workQueue interface {
	AddAfter(request reconcile.Request, delay time.Duration)
	Yield(namespace string) error
}

// writesPerTurn is how many claims a run may write before it offers its worker to other namespaces. Most
// links need fewer, and are never interrupted.
const writesPerTurn = 4

// recheckDelay is how soon a link is reconciled again after a refusal that the cache cannot confirm.
const recheckDelay = 5 * time.Second

// protocolRun is the state of one run of the claim protocol, for one link in one domain.
type protocolRun struct {
	*Granter
	link     *v1.ShortLink
	self     v1.LinkReference
	domain   *route.Domain
	matching v1.CodeMatching
	// held is what was known of the link's claims when the run began.
	held Held
	// refusal is the first reason why the link cannot have a code that it asks for.
	refusal *route.Refusal
	// needsRecheck is true if a refusal may end without an event, as when a live read has shown something
	// that the cache does not.
	needsRecheck bool
	// writes counts the claims that this run has created or taken over.
	writes int
}

// Grant claims the codes that a link asks for and is allowed to have. After an error some claims may have
// been written, and the caller must call it again. The order of the steps makes that safe.
func (g *Granter) Grant(ctx context.Context, link *v1.ShortLink, domain *route.Domain) (Grant, error) {
	return g.GrantFrom(ctx, link, domain, g.Ledger.Held(link))
}

// GrantFrom is Grant for a caller that has just called Ledger.Held for this link. It saves looking up
// the link's claims a second time.
func (g *Granter) GrantFrom(ctx context.Context, link *v1.ShortLink, domain *route.Domain, held Held) (Grant, error) {
	p := &protocolRun{Granter: g, link: link, self: Reference(link), domain: domain, matching: domain.Spec.CodeMatching, held: held}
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

	// If the rival that a live read showed is deleted while the watch is down, the cache never sees it, and
	// no event would queue this link again.
	if p.refusal != nil && p.needsRecheck && g.Queue != nil {
		g.Queue.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey(p.self)}, recheckDelay)
	}

	grant := Grant{Code: main, Refusal: p.refusal}
	for _, c := range slices.Concat(declared, generated) {
		if !p.sameCode(c, main) && !p.containsCode(grant.Aliases, c) && len(grant.Aliases) < v1.MaxStatusCodes {
			grant.Aliases = append(grant.Aliases, c)
		}
	}
	return grant, nil
}

// Held is what this replica knows of a link's claims without asking the API server.
type Held struct {
	// Generated lists the link's generated codes in its domain, except those that it has retired.
	Generated []string
	// Main is true if the link owns the claim on its status.code.
	Main bool
	// Transferring is true if a claim is being transferred away from the link.
	Transferring bool

	// attempts are this replica's pending creates for the link, and cached are its claims in the cache.
	attempts, cached []*v1.CodeClaim
}

// Held looks up a link's claims. It writes nothing, so it may be called before the link has been checked
// against its domain's policy.
func (l *Ledger) Held(link *v1.ShortLink) (held Held) {
	// The attempts must be read before the cache: see Ledger.attempts.
	held.attempts = l.attempts(Reference(link))
	// One lookup finds both kinds of claim. Two could both miss a claim that is transferred in between.
	related := l.byHolder.Find(linkKey(Reference(link)), func(claim *v1.CodeClaim) bool {
		return claim.Spec.Link == Reference(link) || isLeaving(claim, link)
	})
	for _, cached := range related {
		if isLeaving(cached, link) {
			held.Transferring = true
			continue
		}
		held.cached = append(held.cached, cached)
		claim := &cached.Spec
		held.Main = held.Main || claim.Domain == link.Spec.Domain && code.Same(claim.Code, link.Status.Code, claim.CodeMatching)
		if claim.Origin == v1.OriginGenerated && resolve.Wants(&link.Spec, claim) {
			held.Generated = append(held.Generated, claim.Code)
		}
	}
	return held
}

// mainCode picks status.code. A link whose new code is refused keeps its old one.
func (p *protocolRun) mainCode(ctx context.Context, declared, generated []string) (string, error) {
	wanted, current := p.link.Spec.Code, p.link.Status.Code
	if wanted != "" && p.containsCode(declared, wanted) {
		return wanted, nil
	}
	if wanted != "" && current != "" && !p.retired(current) {
		if claim, err := p.find(ctx, current); err != nil || p.owns(claim) {
			return current, err
		}
	}
	if len(generated) == 0 {
		return "", nil
	}
	return generated[max(0, slices.IndexFunc(generated, func(c string) bool { return p.sameCode(c, current) }))], nil
}

// find returns the claim on a code, or nil. If the link's status lists the code and the cache does not
// show the link as its owner, find asks the API server. The code is being served, and a stale cache must
// not take it away.
func (p *protocolRun) find(ctx context.Context, c string) (*v1.CodeClaim, error) {
	name := code.ClaimName(p.domain.Name, c, p.matching)
	claim, err := p.Ledger.find(ctx, name)
	if err == nil && !p.owns(claim) && p.containsCode(p.link.Status.Codes(), c) {
		claim, err = p.Ledger.readLive(ctx, name)
		p.needsRecheck = p.needsRecheck || claim != nil
	}
	if isLeaving(claim, p.link) {
		return nil, ErrTransferring
	}
	return claim, err
}

// ensure returns the claim on a code, and creates it first if there is none. If the namespace is at its
// limit, it records a refusal and returns nil.
func (p *protocolRun) ensure(ctx context.Context, candidate generate.Candidate, origin v1.Origin) (*v1.CodeClaim, error) {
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
		p.writes++
		p.Metrics.grants.WithLabelValues(string(origin)).Inc()
	} else if claim != nil {
		p.needsRecheck = true
	}
	return claim, err
}

// yield returns an error that ends the run if it has had its turn and another namespace needs the worker.
// The next run finds the claims that this one wrote, and goes on from there.
func (p *protocolRun) yield() error {
	if p.writes < writesPerTurn || p.Queue == nil {
		return nil
	}
	return p.Queue.Yield(p.self.Namespace)
}

func (p *protocolRun) limit() int { return int(p.domain.Spec.MaxCodesPerNamespace) }

func (p *protocolRun) refuseAtLimit() {
	p.refuse(route.Refuse(v1.ReasonCodeLimitReached,
		"this namespace has all of the %d codes that domain %q allows it, counting those of deleted links: ask an administrator to release some, or to raise maxCodesPerNamespace",
		p.limit(), p.domain.Name))
}

// refuse records a refusal, unless there already is one. A status shows only the first.
func (p *protocolRun) refuse(refusal *route.Refusal) {
	if p.refusal == nil {
		p.refusal = refusal
	}
}

// owns reports whether claim exists and belongs to this link.
func (p *protocolRun) owns(claim *v1.CodeClaim) bool {
	return claim != nil && claim.Spec.Link == p.self
}

// sameCode, containsCode and retired compare codes under the domain's codeMatching.
func (p *protocolRun) sameCode(a, b string) bool { return code.Same(a, b, p.matching) }
func (p *protocolRun) containsCode(codes []string, c string) bool {
	return code.Contains(codes, c, p.matching)
}
func (p *protocolRun) retired(c string) bool { return p.containsCode(p.link.Spec.RetiredCodes, c) }
