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
	"github.com/shortlink-operator/shortlink/internal/route"
)

// releaseStep is one claim that may go, as it was read.
type releaseStep struct {
	claim *v1.CodeClaim
	// owner is who gets it, if it is handed over.
	owner v1.LinkReference
	// waiting are the links of other namespaces that would race for it.
	waiting []string
}

func (r *releasing) plan(ctx context.Context, kube client.Client, namespace string) ([]releaseStep, error) {
	claims, err := claimsOf(ctx, kube, r.domain)
	if err != nil {
		return nil, forAdministrators(err)
	}
	links, err := cli.ListLinks(ctx, kube, "", labels.Everything())
	if err != nil {
		return nil, forAdministrators(err)
	}
	// The deepest go first, since a code is kept for as long as one under it is.
	// Sort now: uses points into the slice.
	slices.SortFunc(claims, func(a, b v1.CodeClaim) int {
		return cmp.Or(cmp.Compare(strings.Count(b.Spec.Code, "/"), strings.Count(a.Spec.Code, "/")),
			cmp.Compare(a.Spec.Domain, b.Spec.Domain), cmp.Compare(a.Spec.Code, b.Spec.Code))
	})
	uses := newCodeUses(links, claims)
	if !r.orphaned {
		step, err := r.planOne(claims, links, uses)
		return []releaseStep{step}, err
	}
	var plan []releaseStep
	for i := range claims {
		claim := &claims[i]
		if (r.allNamespaces || claim.Spec.Link.Namespace == namespace) && time.Since(claim.CreationTimestamp.Time) >= r.age &&
			uses.keep(claim, client.ObjectKey{}) == nil {
			plan = append(plan, releaseStep{claim: claim, waiting: uses.waiting(claim)})
			uses.going[claim.Name] = true
		}
	}
	return plan, nil
}

func (r *releasing) planOne(claims []v1.CodeClaim, links []v1.ShortLink, uses *codeUses) (releaseStep, error) {
	i := slices.IndexFunc(claims, func(claim v1.CodeClaim) bool {
		return code.Same(claim.Spec.Code, r.code, claim.Spec.CodeMatching) && code.Binding(&claim)
	})
	if i < 0 && cli.StartsLikeHost(r.code) {
		return releaseStep{}, fmt.Errorf("code %q has no claim in domain %q: if it is a short URL, %s", r.code, r.domain, giveTheCode)
	}
	if i < 0 {
		return releaseStep{}, fmt.Errorf("code %q has no claim in domain %q, so it is free: check the spelling and --domain", r.code, r.domain)
	}
	claim := &claims[i]
	step := releaseStep{claim: claim, waiting: uses.waiting(claim)}
	// A code is unique in its domain, so the context's namespace says nothing about it.
	if named, owner := r.cluster.NamespaceFlag(), claim.Spec.Link.Namespace; named != "" && named != owner {
		return step, fmt.Errorf("code %q belongs to namespace %q, not %q: check the code and --domain, or give --namespace %[2]s", r.code, owner, named)
	}
	if r.to != "" {
		n := slices.IndexFunc(links, func(link v1.ShortLink) bool { return client.ObjectKeyFromObject(&link) == r.recipient })
		if n < 0 {
			return step, fmt.Errorf("link %s does not exist: create it with code %q first, and it will wait", r.to, r.code)
		}
		spec, matching := &links[n].Spec, claim.Spec.CodeMatching
		step.owner.Namespace = r.recipient.Namespace
		switch {
		case spec.Domain != r.domain:
			return step, fmt.Errorf("link %s is in domain %q, not %q: change its spec.domain first", r.to, spec.Domain, r.domain)
		case route.Wants(spec, &v1.CodeClaimSpec{Domain: r.domain, Code: r.code, CodeMatching: matching}):
			step.owner.Name = r.recipient.Name
		case !slices.ContainsFunc(spec.DeclaredCodes(), func(c string) bool {
			return code.Contains(slices.Collect(code.Ancestors(c)), r.code, matching)
		}):
			return step, fmt.Errorf("link %s does not ask for code %q: make it the link's code or an alias first", r.to, r.code)
		}
		if step.owner == claim.Spec.Link {
			return step, fmt.Errorf("link %s has code %q already: there is nothing to hand over", r.to, r.code)
		}
	}
	return step, uses.keep(claim, r.recipient)
}

// stillPlanned fails unless every confirmed step is in the plan of now, with its claim unchanged.
func stillPlanned(confirmed, now []releaseStep) error {
	current := map[string]releaseStep{}
	for _, step := range now {
		current[step.claim.Name] = step
	}
	for _, step := range confirmed {
		if again, ok := current[step.claim.Name]; !ok || again.claim.ResourceVersion != step.claim.ResourceVersion || again.owner != step.owner {
			return changedMeanwhile(step.claim)
		}
	}
	return nil
}

func changedMeanwhile(claim *v1.CodeClaim) error {
	return fmt.Errorf("the claim on code %q, or a link that uses it, changed meanwhile: run this again to see how it stands", claim.Spec.Code)
}

// checkHolder reads a claim's link once more, since a long run outlasts its plan.
func checkHolder(ctx context.Context, kube client.Client, claim *v1.CodeClaim) error {
	holder := client.ObjectKey{Namespace: claim.Spec.Link.Namespace, Name: claim.Spec.Link.Name}
	if holder.Name == "" {
		return nil
	}
	var link v1.ShortLink
	if err := kube.Get(ctx, holder, &link); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read link %s, which holds code %q: %w", holder, claim.Spec.Code, err)
	} else if err == nil && route.Wants(&link.Spec, &claim.Spec) {
		return changedMeanwhile(claim)
	}
	return nil
}

// claimsOf lists the claims of a domain, or of all if it is empty.
func claimsOf(ctx context.Context, kube client.Client, domain string) (claims []v1.CodeClaim, err error) {
	for next := ""; ; {
		options := []client.ListOption{client.Limit(cli.PageSize), client.Continue(next)}
		if domain != "" {
			options = append(options, client.MatchingFields{"spec.domain": domain})
		}
		var page v1.CodeClaimList
		if err := kube.List(ctx, &page, options...); err != nil {
			return nil, fmt.Errorf("list claims: %w", cli.WithInstallHint(err))
		}
		if claims, next = append(claims, page.Items...), page.Continue; next == "" {
			return claims, nil
		}
	}
}
