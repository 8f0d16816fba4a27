package links_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = withController("Caches and load balancers", func() {
	It("are told which headers chose a cacheable redirect", func(ctx context.Context) {
		s := newSite(ctx, "")
		for name, c := range map[string]struct{ fields, vary string }{
			"language": {"cacheSeconds: 60, rules: [" + rule("languages: [de]", "de") + "]", "Accept-Language"},
			"both":     {"statusCode: 301, rules: [" + rule("platforms: [iOS]", "ios") + rule("languages: [de]", "de") + "]", "Accept-Language, User-Agent"},
			"country":  {"cacheSeconds: 60, rules: [" + rule("countries: [DE]", "de") + "]", "X-Country"},
			"variant":  {"cacheSeconds: 60, variants: [{percent: 0, target: 'https://example.com/b'}]", "User-Agent"},
			"query":    {"cacheSeconds: 60, rules: [" + rule("queryParams: [{name: a}]", "a") + "]", ""},
			"uncached": {"rules: [" + rule("languages: [de]", "de") + "]", ""},
			"plain":    {"cacheSeconds: 60", ""},
		} {
			By(name)
			link := s.ready(name, "code: "+name+", "+c.fields)
			Eventually(proxied.Visiting(link.Status.URL)).Should(HaveField("Location", page(name)))
			answer, err := proxied.Visit(link.Status.URL)
			Expect(err).NotTo(HaveOccurred())
			Expect(answer.Header.Get("Vary")).To(Equal(c.vary))
		}
	})

	It("can check a pod's health by asking for / at its address", func() {
		for _, host := range []string{"10.4.0.7", "10.4.0.7:8000", "[fd00::7]", "[fd00::7]:8000", "fd00::7"} {
			Expect(proxied.Visit("http://pod/", harness.WithHost(host))).To(HaveField("Status", http.StatusOK), host)
			Expect(proxied.Visit("http://pod/docs", harness.WithHost(host))).To(harness.Refuse(http.StatusNotFound), host)
		}
		Expect(proxied.Visit("http://unknown.example.test/")).To(harness.Refuse(http.StatusNotFound))
	})

	It("get a domain's own answer at an address that the domain has", func(ctx context.Context) {
		newSite(ctx, "extraHosts: [10.4.0.8], rootTarget: 'https://example.com/home'")
		Eventually(proxied.Visiting("http://10.4.0.8/")).Should(harness.RedirectTo("https://example.com/home"))
	})
})

var _ = withController("A mailto: link", func() {
	It("takes no recipients from its visitor", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("help", "code: help, target: 'mailto:help@example.com?subject=Hello'")
		Eventually(proxied.Visiting(link.Status.URL + "?cc=spy@example.org")).Should(harness.RedirectTo("mailto:help@example.com?subject=Hello"))
	})
})
