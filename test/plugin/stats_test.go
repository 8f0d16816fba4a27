package plugin_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("stats", func() {
	const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	const timestamp = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`
	startAPI := func(ctx context.Context, flags ...string) string {
		GinkgoHelper()
		address, err := local.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		api := cluster.Run(ctx, local.APIAccount, "api", append(flags, "--bind-address", address, "--drain-period", "0s")...)
		Expect(api.WaitReady(ctx)).To(Succeed())
		return "http://" + address
	}

	It("shows a member the clicks by link and by host, over several pages and a rate limit", func(ctx context.Context) {
		for i := range 31 {
			link := harness.Link(domain, namespace, fmt.Sprintf("l%02d", i), "https://example.com/", harness.WithCode(fmt.Sprint("c", i)))
			link.Labels = map[string]string{"n": fmt.Sprint(i)}
			cluster.CreateLinks(ctx, link)
		}
		declare(ctx, "formula", "formula", harness.WithTarget("https://=1+1.example.com/"), harness.WithAliases("f"))
		cluster.WaitAllReady(ctx, namespace, time.Minute)
		began := time.Now().Truncate(time.Second)
		for _, code := range []string{"c0", "c30", "c30", "formula", "f"} {
			Eventually(redirector.Visiting(short(code), harness.WithHeader("User-Agent", browser), harness.WithHeader("Referer", "https://news.example.org/"))).
				Should(HaveField("Status", http.StatusFound))
		}
		reader, api := member(ctx), startAPI(ctx, "--stats-database", database, "--rate-limit", "1", "--rate-burst", "1")

		Eventually(func() outcome { return reader.run(ctx, "stats", "--api-url", api, "--by", "host", "-o", "csv") }).Should(succeedWith(MatchRegexp(
			`^HOST,LINKS,2H,DAY,WEEK,MONTH,TOTAL,LAST-CLICK\nexample\.com,31,3,3,3,3,3,` + timestamp + `\n'=1\+1\.example\.com,1,2,2,2,2,2,` + timestamp + `\n$`)))
		Expect(reader.run(ctx, "stats", "l01", "--api-url", api)).To(succeedWith(HaveSuffix(" <none>\n")))
		Expect(reader.run(ctx, "stats", "--api-url", api, "-l", "n in (0,30)")).To(succeedWith(MatchRegexp(
			`^NAMESPACE.*\n.* l30 +` + short("c30") + `( +2){5} .*\n.* l00 .*( +1){5} .*\n$`)))
		var rows []struct {
			Referrers map[string]int
			LastClick time.Time
		}
		reader.run(ctx, "stats", "formula", "--api-url", api, "-o", "json").decode(&rows)
		Expect(rows).To(ConsistOf(And(HaveField("Referrers", map[string]int{"news.example.org": 2}),
			HaveField("LastClick", And(BeTemporally(">=", began), BeTemporally("<=", time.Now()))))))
	})

	It("says so if the API has no statistics, over TLS and with a credential plugin", func(ctx context.Context) {
		declare(ctx, "docs", "docs")
		api, err := url.Parse(startAPI(ctx))
		Expect(err).NotTo(HaveOccurred())
		ingress, dir := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(api)), GinkgoT().TempDir()
		DeferCleanup(ingress.Close)
		authority := filepath.Join(dir, "ca.pem")
		Expect(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ingress.Certificate().Raw}), 0o600)).To(Succeed())

		reader := member(ctx)
		config, err := clientcmd.LoadFromFile(reader.kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		const version = "client.authentication.k8s.io/v1"
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: version, InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "/bin/echo",
			Args: []string{fmt.Sprintf(`{"apiVersion":%q,"kind":"ExecCredential","status":{"token":%q}}`, version, reader.token())},
		}}
		reader.kubeconfig = filepath.Join(dir, "kubeconfig")
		Expect(clientcmd.WriteToFile(*config, reader.kubeconfig)).To(Succeed())

		Expect(reader.run(ctx, "stats", "--api-url", ingress.URL)).To(failWith("unknown authority"))
		Expect(reader.run(ctx, "stats", "--api-url", ingress.URL, "--api-certificate-authority", authority)).To(failWith("has no statistics"))
	})

	It("sends the token only in a header, and only to the address that was named", func(ctx context.Context) {
		declare(ctx, "docs", "docs")
		reader := member(ctx)
		var strayed atomic.Bool
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
		DeferCleanup(elsewhere.Close)
		seen := make(chan *http.Request, 10)
		named := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen <- r.Clone(ctx)
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		}))
		DeferCleanup(named.Close)

		Expect(admin.run(ctx, "stats", "--api-url", named.URL)).To(failWith("has no token"))
		Expect(reader.run(ctx, "stats", "--api-url", named.URL, "--as", "another")).To(failWith("cannot impersonate"))
		Expect(seen).To(BeEmpty())
		Expect(reader.run(ctx, "stats", "--api-url", named.URL)).To(failWith("it redirects"))
		Expect(seen).To(Receive(And(
			HaveField("Header", HaveKeyWithValue("Authorization", []string{"Bearer " + reader.token()})),
			HaveField("RequestURI", Not(ContainSubstring(reader.token()))))))
		Expect(strayed.Load()).To(BeFalse())
	})
})
