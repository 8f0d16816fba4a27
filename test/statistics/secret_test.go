package statistics

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const password = "hunter2"

// secret is a folder that is laid out and updated as the kubelet does it for a Secret's volume.
type secret string

func newSecret() secret {
	GinkgoHelper()
	s := secret(GinkgoT().TempDir())
	Expect(os.Symlink("..data/dsn", s.file())).To(Succeed())
	return s
}

func (s secret) file() string { return filepath.Join(string(s), "dsn") }

func (s secret) set(dsn string) {
	GinkgoHelper()
	version, err := os.MkdirTemp(string(s), "..version")
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(filepath.Join(version, "dsn"), []byte(dsn), 0o600)).To(Succeed())
	Expect(os.Symlink(version, filepath.Join(string(s), "..data_tmp"))).To(Succeed())
	Expect(os.Rename(filepath.Join(string(s), "..data_tmp"), filepath.Join(string(s), "..data"))).To(Succeed())
}

func withUser(dsn string, user *url.Userinfo) string {
	GinkgoHelper()
	parsed, err := url.Parse(dsn)
	Expect(err).NotTo(HaveOccurred())
	parsed.User = user
	return parsed.String()
}

var _ = Describe("The Secret with the DSN", func() {
	var link *v1.ShortLink
	var mounted secret
	var redirector *harness.Redirector

	start := func(ctx context.Context) {
		GinkgoHelper()
		redirector = cluster.StartRedirector(ctx, "--stats-database-file", mounted.file(), "--stats-flush-interval", "20ms", "--log-level", "debug")
	}
	click := func(ctx context.Context, n int) {
		GinkgoHelper()
		flood(ctx, redirector, link, n, http.StatusFound, fromFewSites)
	}
	// stored returns a function that sums the link's clicks over databases.
	stored := func(ctx context.Context, dsns ...string) func() (int, error) {
		var stores []*stats.Store
		for _, dsn := range dsns {
			stores = append(stores, open(dsn))
		}
		return func() (sum int, _ error) {
			for _, store := range stores {
				report, err := store.Report(ctx, stats.Link{Domain: link.Spec.Domain, Namespace: link.Namespace, Codes: link.Status.Codes()}, time.Now())
				if err != nil {
					return 0, err
				}
				sum += int(report[stats.AllTime].Clicks[stats.Person])
			}
			return sum, nil
		}
	}
	expectValid := func(ctx context.Context, process *harness.Process, want float64) {
		GinkgoHelper()
		Eventually(process.Metric).WithArguments(ctx, "shortlink_stats_dsn_valid").Should(Equal(want))
	}

	BeforeEach(func(ctx context.Context) {
		domain := cluster.CreateDomain(ctx, cluster.Domain())
		link = cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "wiki", home, harness.WithCode("wiki")))
		mounted = newSecret()
	})

	DescribeTable("does not stop redirects, and is used once it is corrected, if it was", func(ctx context.Context, spoil func(), cause string) {
		spoil()
		start(ctx)
		click(ctx, 100)
		expectValid(ctx, redirector.Process, 0)

		dsn := newSQLite(ctx)
		mounted.set(dsn + "\n")
		expectValid(ctx, redirector.Process, 1)
		click(ctx, 10)
		Expect(redirector.Stop()).To(Succeed())
		Expect(stored(ctx, dsn)()).To(Equal(110))
		Expect(strings.Count(redirector.Log(), cause)).To(Equal(1), "the cause is logged once")
		Expect(redirector.Log()).NotTo(ContainSubstring(password))
	},
		Entry("malformed", func() { mounted.set("postgres://a:" + password + "@127.0.0.1:port/x") }, "percent-encoded"),
		Entry("missing", func() {}, "no such file"),
		Entry("empty", func() { mounted.set("\n") }, "the file is empty"),
		Entry("too large", func() { mounted.set(strings.Repeat(password, 2000)) }, "more than 8192 bytes"),
	)

	It("takes only analytics from the REST API while it is malformed", func(ctx context.Context) {
		mounted.set("password=" + password)
		address, err := local.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		api := cluster.Run(ctx, local.APIAccount, "api", "--bind-address", address, "--drain-period", "0s", "--stats-database-file", mounted.file())
		Expect(api.WaitReady(ctx)).To(Succeed())
		key, err := cluster.KeyFor(ctx, link.Namespace, "reader", "shortlink-edit")
		Expect(err).NotTo(HaveOccurred())
		expand := func(query string) (int, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/urlshortener/v1/url?shortUrl="+link.Status.URL+query, nil)
			Expect(err).NotTo(HaveOccurred())
			request.Header.Set("Authorization", "Bearer "+key)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return 0, err
			}
			return response.StatusCode, response.Body.Close()
		}
		Eventually(expand).WithArguments("").Should(Equal(http.StatusOK))
		Eventually(expand).WithArguments("&projection=FULL").Should(Equal(http.StatusServiceUnavailable))
		expectValid(ctx, api, 0)

		mounted.set(newSQLite(ctx))
		expectValid(ctx, api, 1)
		Expect(expand("&projection=FULL")).To(Equal(http.StatusOK))
		Expect(api.Log()).To(And(ContainSubstring("must start with sqlite:"), Not(ContainSubstring(password))))
	})

	It("moves the counting to another database, with each click in exactly one", harness.Race, func(ctx context.Context) {
		first, second := newSQLite(ctx), newPostgres(ctx)
		mounted.set(first)
		start(ctx)
		inFirst, inSecond := stored(ctx, first), stored(ctx, second)
		clicks := 0
		clickUntil := func(counted func() (int, error)) {
			GinkgoHelper()
			Eventually(func() (int, error) {
				click(ctx, 20)
				clicks += 20
				return counted()
			}).WithPolling(5 * time.Millisecond).ShouldNot(BeZero())
		}
		clickUntil(inFirst)
		mounted.set(second)
		clickUntil(inSecond)
		Expect(redirector.Stop()).To(Succeed())
		// The last clicks in the first database wait in its journal, for the next redirector that uses it.
		Expect(newFolder(open(first), time.Now().Add(time.Minute)).Fold(ctx)).To(Succeed())
		Expect(stored(ctx, first, second)()).To(Equal(clicks))
	})

	It("keeps a working connection through mistakes, and follows a rotated password", harness.Race, func(ctx context.Context) {
		role, admin := "writer_"+strings.ToLower(rand.Text()), newPostgres(ctx)
		server, counted := connect(admin), stored(ctx, admin)
		execute := func(ctx context.Context, statement string) {
			GinkgoHelper()
			Expect(server.ExecContext(ctx, statement)).Error().NotTo(HaveOccurred())
		}
		execute(ctx, "CREATE ROLE "+role+" LOGIN SUPERUSER PASSWORD '"+password+"-old'")
		DeferCleanup(execute, "DROP OWNED BY "+role+"; DROP ROLE "+role)
		mounted.set(withUser(admin, url.UserPassword(role, password+"-old")))
		start(ctx)

		By("spoiling the Secret, and then naming a password that the server does not have yet")
		for i, mistake := range []struct{ dsn, cause string }{
			{password, "must start with sqlite:"},
			{withUser(admin, url.UserPassword(role, password+"-new")), "the user or the password is wrong"},
		} {
			mounted.set(mistake.dsn)
			Eventually(redirector.Log).Should(ContainSubstring(mistake.cause))
			expectValid(ctx, redirector.Process, 0)
			click(ctx, 100)
			Eventually(counted).Should(Equal(100 * (i + 1)))
		}

		By("changing the password on the server, and ending the old sessions")
		execute(ctx, "ALTER ROLE "+role+" PASSWORD '"+password+"-new'")
		execute(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"+role+"'")
		click(ctx, 100)
		expectValid(ctx, redirector.Process, 1)
		Expect(redirector.Stop()).To(Succeed())
		Expect(counted()).To(Equal(300))
		Expect(redirector.Log()).NotTo(ContainSubstring(password))
	})
})

var _ = DescribeTable("A password that a typing error has moved is in no error", func(ctx context.Context, mistype func(dsn string) string, cause string) {
	err := open(mistype(newPostgres(ctx))).Migrate(ctx)
	Expect(err).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring(password)))))
},
	Entry("in the user", func(dsn string) string { return withUser(dsn, url.User("postgres;"+password)) }, "SQLSTATE 28P01"),
	Entry("in the database", func(dsn string) string { return strings.Replace(dsn, "?", ";password="+password+"?", 1) }, "the database does not exist"),
	Entry("in a setting", func(dsn string) string { return dsn + "&password:" + password + "=x" }, "a setting that the server does not know"),
)
