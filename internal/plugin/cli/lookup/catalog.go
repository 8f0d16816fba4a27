package lookup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// catalog is a resolve.Catalog that reads from the API server with the user's own rights, for the
// length of one lookup. Most users may read only the links of their own namespace, so it records
// what was forbidden, and makes do with those links where it can.
type catalog struct {
	ctx    context.Context
	kube   client.Client
	domain *route.Domain
	// namespace is where the user's own links are. If it is empty, they are those of all namespaces.
	namespace string
	links     []v1.ShortLink
	listed    bool
	blocks    *block.Set

	forbidden struct{ domains, claims, link, namespace, blocks bool }
	// err is the first error other than those. The interface's methods cannot return it, so the
	// caller checks it after the lookup.
	err error
}

func (c *catalog) Claim(domain string, spelling resolve.Spelling) (resolve.Claim, bool) {
	if whyNotACode(spelling.Text) != "" {
		return resolve.Claim{}, false
	}
	claim := resolve.FindClaim(domain, spelling.Text, func(name string) *v1.CodeClaim {
		claim := &v1.CodeClaim{}
		if !c.get(client.ObjectKey{Name: name}, claim, &c.forbidden.claims, fmt.Sprintf("the claim on code %q", spelling.Text)) {
			return nil
		}
		return claim
	})
	switch {
	case c.forbidden.claims:
		return c.inferClaim(domain, spelling.Text)
	case claim == nil:
		return resolve.Claim{}, false
	}
	return resolve.ClaimOf(&claim.Spec), true
}

// inferClaim stands in for the claims that the user may not read. It takes a code to belong to the
// first of the user's links that has it in its status or, failing that, has retired it.
func (c *catalog) inferClaim(domain, text string) (resolve.Claim, bool) {
	links, err := c.ownLinks()
	c.err = cmp.Or(c.err, err)
	matching := c.domain.Spec.CodeMatching
	for _, codesOf := range []func(*v1.ShortLink) []string{
		func(link *v1.ShortLink) []string { return link.Status.Codes() },
		func(link *v1.ShortLink) []string { return link.Spec.RetiredCodes },
	} {
		for i := range links {
			link, codes := &links[i], codesOf(&links[i])
			if n := slices.IndexFunc(codes, func(held string) bool { return code.Same(held, text, matching) }); n >= 0 && link.Spec.Domain == domain {
				return resolve.Claim{Domain: domain, Code: codes[n], Matching: matching, Holder: v1.LinkReference{Namespace: link.Namespace, Name: link.Name}}, true
			}
		}
	}
	return resolve.Claim{}, false
}

func (c *catalog) Link(id v1.LinkReference) (resolve.Link, bool) {
	if i := slices.IndexFunc(c.links, func(link v1.ShortLink) bool { return link.Namespace == id.Namespace && link.Name == id.Name }); i >= 0 {
		return resolve.LinkOf(&c.links[i]), true
	}
	link := &v1.ShortLink{}
	if !c.get(client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, link, &c.forbidden.link, "link "+id.Namespace+"/"+id.Name) {
		return resolve.Link{}, false
	}
	return resolve.LinkOf(link), true
}

func (c *catalog) IsRetired(claim resolve.Claim) bool {
	links, err := cli.ListLinks(c.ctx, c.kube, claim.Holder.Namespace, labels.Everything())
	if !apierrors.IsForbidden(err) {
		c.err = cmp.Or(c.err, err)
	}
	return slices.ContainsFunc(links, func(link v1.ShortLink) bool { return claim.RetiredBy(&link.Spec) })
}

func (c *catalog) NamespaceLabels(name string) (labels.Set, bool) {
	namespace := cli.EmptyNamespace()
	found := c.get(client.ObjectKey{Name: name}, namespace, &c.forbidden.namespace, "namespace "+name)
	return namespace.Labels, found
}

func (c *catalog) Blocks() *block.Set { return c.blocks }

// get reads an object, and reports whether that succeeded. If the user may not read it, get sets
// *forbidden, and does not ask again.
func (c *catalog) get(key client.ObjectKey, object client.Object, forbidden *bool, what string) bool {
	if *forbidden || c.err != nil {
		return false
	}
	err := c.kube.Get(c.ctx, key, object)
	if *forbidden = apierrors.IsForbidden(err); !*forbidden && client.IgnoreNotFound(err) != nil {
		c.err = fmt.Errorf("read %s: %w", what, cli.WithInstallHint(err))
	}
	return err == nil
}

// ownLinks lists the user's own links, once.
func (c *catalog) ownLinks() (links []v1.ShortLink, err error) {
	if !c.listed {
		if c.links, err = cli.ListLinks(c.ctx, c.kube, c.namespace, labels.Everything()); err != nil {
			return nil, fmt.Errorf("%w: name a namespace whose links you may read with --namespace", err)
		}
		c.listed = true
	}
	return c.links, nil
}

// ownScope says which links ownLinks returns, in words that follow "the links".
func (c *catalog) ownScope() string {
	if c.namespace == "" {
		return "of all namespaces"
	}
	return fmt.Sprintf("of namespace %q", c.namespace)
}

// domains returns the cluster's domains. For a user who may not list them, it infers their names
// and URLs from the short URLs of the user's own links. Their policy is then unknown.
func (c *catalog) domains() ([]*route.Domain, error) {
	domains, err := cli.ListDomains(c.ctx, c.kube)
	if err != nil {
		return nil, err
	}
	if c.forbidden.domains = domains == nil; c.forbidden.domains {
		links, err := c.ownLinks()
		if err != nil {
			return nil, err
		}
		domains = map[string]*route.Domain{}
		for i := range links {
			if name := links[i].Spec.Domain; domains[name] == nil || domains[name].URL == "" {
				domains[name] = route.NewDomain(&v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.LinkDomainSpec{URL: cli.DomainURL(&links[i])}})
			}
		}
	}
	return slices.Collect(maps.Values(domains)), nil
}

// whyNotACode says why text cannot be a spelling of any code, or returns "" if it can.
func whyNotACode(text string) string {
	if err := code.Validate(text, v1.MatchExact); err != nil && code.Validate(code.Key(text, v1.MatchExact), v1.MatchExact) != nil {
		return err.Error()
	}
	return ""
}
