// Package operator_test checks the controller and the redirector together, from the outside.
package operator_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const outageLabel = "outage"

var cluster *harness.Cluster

func TestOperator(t *testing.T) { harness.RunSuite(t, "Operator") }

var _ = BeforeSuite(func() { cluster = harness.Start() })

var _ = BeforeEach(func() {
	// Every other spec checks that no request was forbidden. The outage spec cannot, because an API server
	// that is starting forbids everything until it has read its roles.
	if slices.Contains(CurrentSpecReport().Labels(), outageLabel) {
		return
	}
	requests := cluster.Audit()
	DeferCleanup(func() {
		shipped := slices.DeleteFunc(requests(), func(r local.Request) bool { return r.Account == powerless })
		Expect(harness.Forbidden(shipped)).To(BeEmpty(), "the shipped RBAC allows all that the programs ask for")
	})
})

// numberedLinks builds links that each have a target of their own.
func numberedLinks(domain *v1.LinkDomain, namespace, prefix string, count int) []*v1.ShortLink {
	links := make([]*v1.ShortLink, count)
	for i := range links {
		name := fmt.Sprintf("%s-%d", prefix, i)
		links[i] = harness.Link(domain, namespace, name, "https://example.com/"+name)
	}
	return links
}

// expectDistinctCodes asserts that no code, aliases included, appears on two links.
func expectDistinctCodes(links []v1.ShortLink) {
	GinkgoHelper()
	owners := map[string]string{}
	for _, link := range links {
		for _, code := range append([]string{link.Status.Code}, link.Status.Aliases...) {
			Expect(owners[code]).To(BeEmpty(), "code %q is also on %s", code, link.Name)
			owners[code] = link.Name
		}
	}
}

// expectServed asserts that each link's URL eventually redirects to its target, which must be plain ASCII.
func expectServed(redirector *harness.Redirector, links []v1.ShortLink) {
	GinkgoHelper()
	for _, link := range links {
		Eventually(redirector.Visiting(link.Status.URL)).Should(harness.RedirectTo(link.Spec.Target), link.Name)
	}
}
