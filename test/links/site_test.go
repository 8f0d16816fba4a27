package links_test

import (
	"context"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubetypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// site is a domain together with a namespace that creates links in it. Its methods take the fields
// of a spec as one line of YAML, in which $HOST stands for the domain's host.
type site struct {
	ctx       context.Context
	domain    *v1.LinkDomain
	namespace string
}

func newSite(ctx context.Context, fields string) site {
	GinkgoHelper()
	s := site{ctx: ctx, domain: cluster.Domain(), namespace: cluster.Namespace(ctx)}
	s.decode(fields, &s.domain.Spec)
	cluster.CreateDomain(ctx, s.domain)
	return s
}

// otherNamespace returns a site with the same domain and a new namespace.
func (s site) otherNamespace() site {
	s.namespace = cluster.Namespace(s.ctx)
	return s
}

func (s site) expand(text string) string { return strings.ReplaceAll(text, "$HOST", s.domain.Name) }

func (s site) decode(fields string, spec any) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte("{"+s.expand(fields)+"}"), spec)).To(Succeed())
}

// link builds a link, which leads to page(name) unless its fields say otherwise.
func (s site) link(name, fields string) *v1.ShortLink {
	GinkgoHelper()
	link := harness.Link(s.domain, s.namespace, name, page(name))
	s.decode(fields, &link.Spec)
	return link
}

func page(name string) string { return "https://example.com/" + name }

// ready creates a link and waits until it is Ready.
func (s site) ready(name, fields string) *v1.ShortLink {
	GinkgoHelper()
	return cluster.CreateReady(s.ctx, s.link(name, fields))
}

// refused creates a link and waits until the controller refuses it for the given reason.
func (s site) refused(name, fields, reason string) *v1.ShortLink {
	GinkgoHelper()
	link := s.link(name, fields)
	cluster.CreateLinks(s.ctx, link)
	return cluster.WaitRefused(s.ctx, link, reason)
}

// patch returns a merge patch for one top-level part of an object, such as "spec". A null value removes a field.
func (s site) patch(part, fields string) client.Patch {
	GinkgoHelper()
	patch, err := yaml.YAMLToJSON([]byte("{" + part + ": {" + s.expand(fields) + "}}"))
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(kubetypes.MergePatchType, patch)
}

func (s site) edit(link *v1.ShortLink, fields string) *v1.ShortLink {
	GinkgoHelper()
	Expect(cluster.Client.Patch(s.ctx, link.DeepCopy(), s.patch("spec", fields))).To(Succeed())
	return link
}

func (s site) editDomain(fields string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(s.ctx, s.domain.DeepCopy(), s.patch("spec", fields))).To(Succeed())
}

func (s site) label(labels string) {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	Expect(cluster.Client.Patch(s.ctx, namespace, s.patch("metadata", "labels: {"+labels+"}"))).To(Succeed())
}

func (s site) remove(object client.Object) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(s.ctx, object)).To(Succeed())
}

// release deletes the claim on a code, as an administrator would.
func (s site) release(code string) {
	GinkgoHelper()
	Expect(cluster.Client.DeleteAllOf(s.ctx, &v1.CodeClaim{}, client.MatchingFields{"spec.domain": s.domain.Name, "spec.code": code})).To(Succeed())
}

// waitDomain waits until the domain's Ready condition has a reason, and returns its message.
func (s site) waitDomain(reason string) string {
	GinkgoHelper()
	var domain v1.LinkDomain
	Eventually(func(g Gomega) {
		g.Expect(cluster.Client.Get(s.ctx, client.ObjectKeyFromObject(s.domain), &domain)).To(Succeed())
		g.Expect(domain.Status.ObservedGeneration).To(Equal(domain.Generation))
		g.Expect(domain.Status.Conditions).To(ConsistOf(HaveField("Reason", reason)))
	}).Should(Succeed())
	status := metav1.ConditionFalse
	if reason == "Accepted" {
		status = metav1.ConditionTrue
	}
	Expect(domain.Status.Conditions[0].Status).To(Equal(status))
	return domain.Status.Conditions[0].Message
}

func (s site) waitActive(link *v1.ShortLink, reason string) {
	GinkgoHelper()
	Eventually(func() []metav1.Condition { return cluster.WaitReady(s.ctx, link).Status.Conditions }).Should(beActive(reason))
}

func beActive(reason string) types.GomegaMatcher {
	return ContainElement(And(HaveField("Type", "Active"), HaveField("Reason", reason)))
}

// answers maps a request's path and query to the answer that it must get.
type answers map[string]types.GomegaMatcher

// expect waits until each redirector gives all the wanted answers in the same attempt. A redirector that has
// not yet seen the links answers 404 to everything, so a spec that wants a 404 should want a redirect too.
func (s site) expect(want answers, options ...harness.VisitOption) {
	GinkgoHelper()
	for _, redirector := range []*harness.Redirector{proxied, direct} {
		s.expectFrom(redirector, want, options...)
	}
}

func (s site) expectFrom(redirector *harness.Redirector, want answers, options ...harness.VisitOption) {
	GinkgoHelper()
	check := func(g Gomega) {
		for request, answer := range want {
			g.Expect(redirector.Visit("https://"+s.domain.Name+request, options...)).To(answer, "the answer to %.100s", request)
		}
	}
	// Require two successes in a row, since the first attempt may have begun before the redirector caught up.
	Eventually(check).MustPassRepeatedly(2).Should(Succeed())
}

var (
	to = harness.RedirectTo

	notFound        = problem(http.StatusNotFound, "No such link")
	refusedByPolicy = problem(http.StatusNotFound, "not available")
	gone            = problem(http.StatusGone, "was removed")
	expired         = problem(http.StatusGone, "has expired")
)

func toPage(name string) types.GomegaMatcher { return to(page(name)) }

// problem matches an error page, which is never cacheable.
func problem(status int, text string) types.GomegaMatcher {
	return And(harness.Refuse(status), cached("no-store"), HaveField("Body", ContainSubstring(text)))
}

func redirect(status int, location, cacheControl string) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Location", location), cached(cacheControl))
}

func cached(cacheControl any) types.GomegaMatcher { return header("Cache-Control", cacheControl) }

func header(name string, value any) types.GomegaMatcher {
	return HaveField("Header", HaveKeyWithValue(name, ConsistOf(value)))
}

// fromNow returns the time d from now, quoted for use in a manifest.
func fromNow(d time.Duration) string { return time.Now().Add(d).UTC().Format(`"` + time.RFC3339 + `"`) }
