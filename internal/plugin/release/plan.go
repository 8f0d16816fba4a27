package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// releaseStep is one claim to release or hand over, in the version that was read for the plan.
type releaseStep struct {
	claim *v1.CodeClaim
	// owner is the claim's new owner, with --to. It has no name if the code is only reserved for a namespace.
	owner v1.LinkReference
	// waiting names the links of other namespaces that declare the code, and would race for it once it is free.
	waiting []string
}

// plan reads all claims and links, and returns the claims to release, in a safe order.
func (o *options) plan(ctx context.Context, kube client.Client, namespace string) ([]releaseStep, error) {
	claims, err := listClaims(ctx, kube, o.domain)
	if err != nil {
		return nil, withAdministratorHint(err)
	}
	links, err := cli.ListLinks(ctx, kube, "", labels.Everything())
	if err != nil {
		return nil, withAdministratorHint(err)
	}
	// Put nested codes first, because "team" can be released only after "team/docs". This has to
	// happen before newDependents, which keeps pointers into the slice.
	slices.SortFunc(claims, func(a, b v1.CodeClaim) int {
		return cmp.Or(cmp.Compare(strings.Count(b.Spec.Code, "/"), strings.Count(a.Spec.Code, "/")),
			cmp.Compare(a.Spec.Domain, b.Spec.Domain), cmp.Compare(a.Spec.Code, b.Spec.Code))
	})
	deps := newDependents(links, claims)
	if !o.orphaned {
		step, err := o.planOne(claims, links, deps)
		return []releaseStep{step}, err
	}
	var plan []releaseStep
	for i := range claims {
		claim := &claims[i]
		if (o.allNamespaces || claim.Spec.Link.Namespace == namespace) && time.Since(claim.CreationTimestamp.Time) >= o.age &&
			deps.reasonToKeep(claim, client.ObjectKey{}) == nil {
			plan = append(plan, releaseStep{claim: claim, waiting: deps.waiting(claim)})
			deps.releasing[claim.Name] = true
		}
	}
	return plan, nil
}

// planOne plans the release or handover of the one code that the user named, or says why it is not
// possible.
func (o *options) planOne(claims []v1.CodeClaim, links []v1.ShortLink, deps *dependents) (releaseStep, error) {
	i := slices.IndexFunc(claims, func(claim v1.CodeClaim) bool {
		return code.Same(claim.Spec.Code, o.code, claim.Spec.CodeMatching) && code.Binding(&claim)
	})
	if i < 0 && cli.StartsLikeHost(o.code) {
		return releaseStep{}, fmt.Errorf("code %q has no claim in domain %q: if it is a short URL, %s", o.code, o.domain, urlAdvice)
	}
	if i < 0 {
		return releaseStep{}, fmt.Errorf("code %q has no claim in domain %q, so it is free: check the spelling and --domain", o.code, o.domain)
	}
	claim := &claims[i]
	step := releaseStep{claim: claim, waiting: deps.waiting(claim)}
	// A code is unique in its domain, so the context's namespace does not matter. But if the user gave
	// --namespace, it has to be the owner's.
	if named, owner := o.cluster.NamespaceFlag(), claim.Spec.Link.Namespace; named != "" && named != owner {
		return step, fmt.Errorf("code %q belongs to namespace %q, not %q: check the code and --domain, or give --namespace %[2]s", o.code, owner, named)
	}
	if o.to != "" {
		n := slices.IndexFunc(links, func(link v1.ShortLink) bool { return client.ObjectKeyFromObject(&link) == o.recipient })
		if n < 0 {
			return step, fmt.Errorf("link %s does not exist: create it with code %q first, and it will wait", o.to, o.code)
		}
		spec, matching := &links[n].Spec, claim.Spec.CodeMatching
		step.owner.Namespace = o.recipient.Namespace
		switch {
		case spec.Domain != o.domain:
			return step, fmt.Errorf("link %s is in domain %q, not %q: change its spec.domain first", o.to, spec.Domain, o.domain)
		case resolve.Wants(spec, &v1.CodeClaimSpec{Domain: o.domain, Code: o.code, CodeMatching: matching}):
			step.owner.Name = o.recipient.Name
		case !slices.ContainsFunc(spec.DeclaredCodes(), func(c string) bool {
			return code.Contains(slices.Collect(code.Ancestors(c)), o.code, matching)
		}):
			return step, fmt.Errorf("link %s does not ask for code %q: make it the link's code or an alias first", o.to, o.code)
		}
		if step.owner == claim.Spec.Link {
			return step, fmt.Errorf("link %s has code %q already: there is nothing to hand over", o.to, o.code)
		}
	}
	return step, deps.reasonToKeep(claim, o.recipient)
}

// verifyUnchanged fails unless every step that the user confirmed is also in the current plan, with
// the same version of its claim and the same new owner.
func verifyUnchanged(confirmed, now []releaseStep) error {
	current := map[string]releaseStep{}
	for _, step := range now {
		current[step.claim.Name] = step
	}
	for _, step := range confirmed {
		if again, ok := current[step.claim.Name]; !ok || again.claim.ResourceVersion != step.claim.ResourceVersion || again.owner != step.owner {
			return changedError(step.claim)
		}
	}
	return nil
}

func changedError(claim *v1.CodeClaim) error {
	return fmt.Errorf("the claim on code %q, or a link that uses it, changed meanwhile: run this again to see how it stands", claim.Spec.Code)
}

// verifyStillUnwanted reads a claim's link again just before the write, and fails if that link
// wants the code. Releasing many codes takes time, in which a link may come back.
func verifyStillUnwanted(ctx context.Context, kube client.Client, claim *v1.CodeClaim) error {
	holder := client.ObjectKey{Namespace: claim.Spec.Link.Namespace, Name: claim.Spec.Link.Name}
	if holder.Name == "" {
		return nil
	}
	var link v1.ShortLink
	if err := kube.Get(ctx, holder, &link); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read link %s, which holds code %q: %w", holder, claim.Spec.Code, err)
	} else if err == nil && resolve.Wants(&link.Spec, &claim.Spec) {
		return changedError(claim)
	}
	return nil
}

// listClaims lists the claims of a domain. An empty domain means all domains.
func listClaims(ctx context.Context, kube client.Client, domain string) ([]v1.CodeClaim, error) {
	if domain == "" {
		return cli.ListClaims(ctx, kube)
	}
	return cli.ListClaims(ctx, kube, client.MatchingFields{"spec.domain": domain})
}
