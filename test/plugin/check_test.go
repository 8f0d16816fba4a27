package plugin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// check requests the target of every link that it selects. The links of these specs lead to a server
// on loopback, but those of other specs do not. So stay in the spec's namespace, and never pass -A.
var _ = Describe("check", func() {
	var site *httptest.Server
	var requests, hanging, credentials atomic.Int32
	BeforeEach(func() {
		requests.Store(0)
		hanging.Store(0)
		credentials.Store(0)
		site = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if r.Header.Get("Authorization")+r.Referer() != "" {
				credentials.Add(1)
			}
			switch path := r.URL.Path; {
			case path == "/ok", path == "/no-head" && r.Method == http.MethodGet:
			case path == "/moved":
				http.Redirect(w, r, "/ok", http.StatusFound)
			case path == "/loop":
				http.Redirect(w, r, "/loop", http.StatusFound)
			case path == "/login":
				w.WriteHeader(http.StatusForbidden)
			case path == "/hang":
				hanging.Add(1)
				<-r.Context().Done()
			default:
				http.NotFound(w, r)
			}
		}))
		DeferCleanup(site.Close)
	})
	to := func(name, path string, options ...harness.LinkOption) *v1.ShortLink {
		return harness.Link(domain, namespace, name, site.URL+path, options...)
	}
	results := func(ran outcome) map[string]string {
		GinkgoHelper()
		var list []struct{ Name, Field, Result string }
		ran.decode(&list)
		byField := map[string]string{}
		for _, r := range list {
			byField[r.Name+" "+r.Field] = r.Result
		}
		return byField
	}

	It("finds the dead targets in every field that holds one", func(ctx context.Context) {
		cluster.CreateLinks(ctx, to("moved", "/moved"), to("no-head", "/no-head"), to("loop", "/loop"), to("login", "/login"), to("off", "/lost", disabled),
			to("split", "/ok", func(s *v1.ShortLinkSpec) { s.Variants = []v1.Variant{{Percent: 5, Target: site.URL + "/lost"}} }),
			to("over", "/lost", expired, func(s *v1.ShortLinkSpec) { s.FallbackTarget = site.URL + "/ok" }))
		ran := member(ctx).run(ctx, "check", "--allow-local", "-o", "json")
		Expect(results(ran)).To(Equal(map[string]string{
			"moved spec.target": "OK", "no-head spec.target": "OK", "loop spec.target": "Dead", "login spec.target": "Unsure", "off spec.target": "Skipped",
			"split spec.target": "OK", "split spec.variants[0].target": "Dead", "over spec.target": "Skipped", "over spec.fallbackTarget": "OK",
		}))
		Expect(ran).To(And(HaveField("Status", 1), HaveField("Err", ContainSubstring("2 of 9 targets dead"))))
		Expect(credentials.Load()).To(BeZero())
		Expect(admin.run(ctx, "check", "split", "--allow-local").Out).To(MatchRegexp(`^NAMESPACE.*\n.*split.*Dead.*404 Not Found\n$`))
	})

	It("requests the selected URLs once each, and local addresses only with --allow-local", func(ctx context.Context) {
		a, b := to("a", "/ok#a"), to("b", "/ok#b")
		a.Labels, b.Labels = map[string]string{"team": "docs"}, map[string]string{"team": "docs"}
		cluster.CreateLinks(ctx, a, b, to("c", "/lost"))
		Expect(admin.run(ctx, "check")).To(succeedWith(ContainSubstring("--allow-local")))
		Expect(requests.Load()).To(BeZero())
		Expect(admin.run(ctx, "check", "-l", "team=docs", "--allow-local")).To(succeedWith(BeEmpty()))
		Expect(requests.Load()).To(BeEquivalentTo(1))
	})

	It("keeps to its concurrency, its deadline and its timeout", func(ctx context.Context) {
		for i := range 5 {
			cluster.CreateLinks(ctx, to(fmt.Sprint("slow-", i), fmt.Sprint("/hang?", i)))
		}
		ran := admin.run(ctx, "check", "--allow-local", "--concurrency", "2", "--timeout", "5m", "--deadline", "1s", "-o", "json")
		Expect(results(ran)).To(And(HaveLen(5), HaveEach("Unchecked")))
		Expect(ran.Status).To(Equal(1))
		Expect(hanging.Load()).To(BeNumerically("<=", 2))
		Expect(admin.run(ctx, "check", "slow-0", "--allow-local", "--timeout", "100ms").Out).To(MatchRegexp(`Dead.*no answer within 100ms`))
		Expect(admin.run(ctx, "check", "--concurrency", "0")).To(failWith("--concurrency"))
	})
})
