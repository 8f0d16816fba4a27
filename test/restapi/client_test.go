package restapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/api/urlshortener/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A goo.gl client", func() {
	var owner user
	BeforeEach(func(ctx context.Context) { owner = newUser(ctx, cluster.Domain()) })

	DescribeTable("shortens, expands, and reads clicks summed over present and retired codes", func(ctx context.Context, newDatabase func(context.Context) string) {
		database := newDatabase(ctx)
		redirector := cluster.StartRedirector(ctx, "--stats-database", database, "--stats-flush-interval", "50ms")
		shared := startAPI(ctx, "--stats-database", database, "--rate-limit", "10000")
		id := owner.mustShorten(shared, page)
		Expect(owner.at(shared).Get(id).Do()).To(And(
			HaveField("Kind", "urlshortener#url"), HaveField("Id", id), HaveField("LongUrl", page), HaveField("Status", "OK"), HaveField("Analytics", BeNil())))
		click := func(shortURL string) {
			GinkgoHelper()
			Eventually(redirector.Visiting(shortURL, harness.WithHeader("Referer", "https://news.example/"), harness.WithHeader("User-Agent",
				"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"))).Should(harness.RedirectTo(page))
		}
		click(id)
		link := cluster.Links(ctx, owner.namespace)[0]
		cluster.Edit(ctx, &link, func(s *v1.ShortLinkSpec) { s.Code, s.RetiredCodes = "new", []string{link.Status.Code} })
		renamed := owner.domain.Spec.URL + "/new"
		click(renamed)

		read := func(projection string) (*urlshortener.Url, error) {
			return owner.at(shared).Get(renamed).Projection(projection).Do()
		}
		referrers := HaveField("Analytics.Week.Referrers", ConsistOf(&urlshortener.StringCount{Id: "news.example", Count: 2}))
		clicks := And(HaveField("Analytics.AllTime.ShortUrlClicks", int64(2)), HaveField("Analytics.TwoHours.ShortUrlClicks", int64(2)))
		Eventually(read).WithArguments("FULL").Should(And(clicks, referrers,
			HaveField("Created", link.CreationTimestamp.UTC().Format("2006-01-02T15:04:05")+".000+00:00")))
		Expect(read("ANALYTICS_CLICKS")).To(And(clicks, Not(referrers)))
		Expect(read("ANALYTICS_TOP_STRINGS")).To(And(Not(clicks), referrers))
		Expect(owner.at(shared).List().Projection("FULL").Do()).To(HaveField("Items", ConsistOf(And(HaveField("Id", renamed), clicks, referrers))))
		Expect(owner.at(shared).Get(id).Do()).To(And(HaveField("Status", "REMOVED"), HaveField("LongUrl", "")))
	}, harness.OnBothDatabases())

	It("pages through history, the newest first", func() {
		var made, listed, times []string
		for i := range 33 {
			made = append(made, owner.mustShorten(shared, fmt.Sprintf("https://example.com/%d", i)))
		}
		token := ""
		for _, size := range []int{30, 3} {
			history, err := owner.at(shared).List().StartToken(token).Do()
			Expect(err).NotTo(HaveOccurred())
			Expect(history).To(And(HaveField("TotalItems", int64(33)), HaveField("Items", HaveLen(size))))
			for _, item := range history.Items {
				listed, times = append(listed, item.Id), append(times, item.Created)
			}
			token = history.NextPageToken
		}
		Expect(token).To(BeEmpty())
		Expect(listed).To(ConsistOf(made))
		slices.Reverse(times)
		Expect(times).To(Equal(slices.Sorted(slices.Values(times))))
		Expect(owner.at(shared).List().StartToken("junk").Do()).Error().To(beRefusal(400, "invalid", "start-token"))
	})

	It("needs only a key in the body to shorten, and nothing to expand", func(ctx context.Context) {
		domain := cluster.Domain()
		domain.Name = v1.DefaultDomain
		u := newUser(ctx, domain)
		bare := startAPI(ctx, "--namespace", u.namespace)
		made, err := bare.send(http.MethodPost, "", fmt.Sprintf(`{"longUrl": %q, "key": %q}`, page, u.key))
		Expect(err).NotTo(HaveOccurred())
		Expect(bare.send(http.MethodGet, "?shortUrl="+url.QueryEscape(made.Id), "")).To(HaveField("LongUrl", page))
	})

	It("is shown no target that a visitor would not get", func(ctx context.Context) {
		id := owner.mustShorten(shared, page)
		link := cluster.Links(ctx, owner.namespace)[0]
		expand := func() (*urlshortener.Url, error) { return shared.send(http.MethodGet, "?shortUrl="+id, "") }
		cluster.Edit(ctx, &link, func(s *v1.ShortLinkSpec) { s.Disabled = true })
		Eventually(expand).Should(And(HaveField("Status", "REMOVED"), HaveField("LongUrl", "")))
		cluster.Edit(ctx, &link, func(s *v1.ShortLinkSpec) {
			s.Disabled, s.StartTime = false, &metav1.Time{Time: time.Now().Add(time.Hour)}
		})
		Eventually(func() error { _, err := expand(); return err }).Should(beRefusal(404, "notFound", "shortUrl"))
		Expect(owner.at(shared).Get(id).Projection("FULL").Do()).To(HaveField("LongUrl", page))
		Expect(owner.as(ctx, "nobody").at(shared).Get(id).Projection("FULL").Do()).Error().To(beRefusal(404, "notFound", "shortUrl"))
	})
})
