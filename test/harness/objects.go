package harness

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Namespace creates a namespace that no other spec uses. Its links are deleted in the end.
func (c *Cluster) Namespace(ctx context.Context) string {
	GinkgoHelper()
	name := c.uniqueName("team")
	Expect(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	DeferCleanup(func(ctx context.Context) {
		// One request deletes only as many as fit in the API server's time limit.
		Eventually(func() error {
			return c.Client.DeleteAllOf(ctx, &v1.ShortLink{}, client.InNamespace(name))
		}).WithTimeout(10 * time.Minute).Should(Succeed())
	})
	return name
}

// Domain builds a domain whose name and host no other spec uses.
func (c *Cluster) Domain() *v1.LinkDomain {
	name := c.uniqueName("go") + ".example.test"
	return &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.LinkDomainSpec{URL: "https://" + name}}
}

// CreateDomain creates a domain and waits until it is Ready, which needs a controller.
func (c *Cluster) CreateDomain(ctx context.Context, domain *v1.LinkDomain) *v1.LinkDomain {
	GinkgoHelper()
	Expect(c.Client.Create(ctx, domain)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(c.Client.Delete(ctx, domain)) })
	Eventually(func(g Gomega) {
		g.Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(domain), domain)).To(Succeed())
		g.Expect(domain.Status.ObservedGeneration).To(Equal(domain.Generation))
		g.Expect(domain.Status.Conditions).To(HaveCondition("Ready", metav1.ConditionTrue))
	}).Should(Succeed())
	return domain
}

// LinkOption changes the spec of a link.
type LinkOption func(*v1.ShortLinkSpec)

// WithTarget sets the link's target.
func WithTarget(target string) LinkOption { return func(s *v1.ShortLinkSpec) { s.Target = target } }

// Following makes the link follow an object, in place of a target.
func Following(kind v1.TargetKind, name string) LinkOption {
	return func(s *v1.ShortLinkSpec) { s.Target, s.TargetRef = "", &v1.TargetRef{Kind: kind, Name: name} }
}

// WithCode declares the link's code.
func WithCode(code string) LinkOption { return func(s *v1.ShortLinkSpec) { s.Code = code } }

// WithAliases declares the link's aliases.
func WithAliases(codes ...string) LinkOption { return func(s *v1.ShortLinkSpec) { s.Aliases = codes } }

// WithRetiredCodes retires codes.
func WithRetiredCodes(codes ...string) LinkOption {
	return func(s *v1.ShortLinkSpec) { s.RetiredCodes = codes }
}

// Link builds a link.
func Link(domain *v1.LinkDomain, namespace, name, target string, options ...LinkOption) *v1.ShortLink {
	link := &v1.ShortLink{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       v1.ShortLinkSpec{Domain: domain.Name, Target: target},
	}
	for _, option := range options {
		option(&link.Spec)
	}
	return link
}

// CreateReady creates a link and returns it once it is Ready.
func (c *Cluster) CreateReady(ctx context.Context, link *v1.ShortLink) *v1.ShortLink {
	GinkgoHelper()
	c.CreateLinks(ctx, link)
	return c.WaitReady(ctx, link)
}

// CreateLinks creates links, several at a time. It leaves its arguments as they are, so they can be created again.
func (c *Cluster) CreateLinks(ctx context.Context, links ...*v1.ShortLink) {
	GinkgoHelper()
	var group errgroup.Group
	group.SetLimit(8)
	for _, link := range links {
		group.Go(func() error { return c.Client.Create(ctx, link.DeepCopy()) })
	}
	Expect(group.Wait()).To(Succeed())
}

// Edit changes the spec of a link as it is now in the cluster.
func (c *Cluster) Edit(ctx context.Context, link *v1.ShortLink, edit LinkOption) {
	GinkgoHelper()
	var before v1.ShortLink
	Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(link), &before)).To(Succeed())
	after := before.DeepCopy()
	edit(&after.Spec)
	Expect(c.Client.Patch(ctx, after, client.MergeFrom(&before))).To(Succeed())
}

// Links lists the links of a namespace.
func (c *Cluster) Links(ctx context.Context, namespace string) []v1.ShortLink {
	GinkgoHelper()
	var links v1.ShortLinkList
	Expect(c.Client.List(ctx, &links, client.InNamespace(namespace))).To(Succeed())
	return links.Items
}

// Claims lists the claims of a domain.
func (c *Cluster) Claims(ctx context.Context, domain *v1.LinkDomain) []v1.CodeClaim {
	GinkgoHelper()
	var claims v1.CodeClaimList
	Expect(c.Client.List(ctx, &claims, client.MatchingFields{"spec.domain": domain.Name})).To(Succeed())
	return claims.Items
}
