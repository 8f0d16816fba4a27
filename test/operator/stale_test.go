package operator_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// linkWatchFilter passes each event of a watch of links to deliver, which may delay it or have it dropped.
type linkWatchFilter struct {
	http.RoundTripper
	deliver func(event []byte) bool
}

func (f linkWatchFilter) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := f.RoundTripper.RoundTrip(r)
	if err != nil || !strings.HasSuffix(r.URL.Path, "/shortlinks") || r.URL.Query().Get("watch") != "true" {
		return response, err
	}
	body := response.Body
	reader, writer := io.Pipe()
	response.Body = reader
	go func() {
		defer body.Close()
		for events := bufio.NewReader(body); ; {
			event, err := events.ReadBytes('\n')
			if err == nil && f.deliver(event) {
				_, err = writer.Write(event)
			}
			if err != nil {
				writer.CloseWithError(err)
				return
			}
		}
	}()
	return response, nil
}

// startFilteredController runs a controller in this process, behind a linkWatchFilter.
func startFilteredController(deliver func(event []byte) bool) {
	GinkgoHelper()
	cfg := rest.CopyConfig(cluster.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return linkWatchFilter{next, deliver} })
	ctx, stop := context.WithCancel(context.Background())
	replica, err := controllers.New(ctx, cfg, controllers.Options{
		Namespace: local.Namespace, Stride: 16, LeaseDuration: 15 * time.Second, Registry: prometheus.NewRegistry(),
	})
	stopped := make(chan error, 1)
	DeferCleanup(stop)
	Expect(err).NotTo(HaveOccurred())
	go func() { stopped <- replica.Run(ctx) }()
	DeferCleanup(func() error { stop(); return <-stopped })
}

var _ = Describe("A link that is refused a take-over gets the code later", func() {
	var domain *v1.LinkDomain
	var holder, waiter *v1.ShortLink
	createRivals := func(ctx context.Context) {
		GinkgoHelper()
		domain = cluster.CreateDomain(ctx, cluster.Domain())
		holder = cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "holder", "https://example.com/", harness.WithCode("prize")))
		waiter = harness.Link(domain, holder.Namespace, "waiter", "https://example.com/", harness.WithCode("prize"))
	}

	DescribeTable("if the cache had not yet shown that the holder", func(ctx context.Context, giveUp func(context.Context)) {
		var frozen sync.Mutex
		startFilteredController(func([]byte) bool {
			frozen.Lock()
			defer frozen.Unlock()
			return true
		})
		createRivals(ctx)
		// The waiter has no domain yet, so the controller first looks at its code while the cache is frozen.
		Expect(cluster.Client.Delete(ctx, domain)).To(Succeed())
		cluster.CreateLinks(ctx, waiter)
		cluster.WaitRefused(ctx, waiter, "DomainNotFound")
		cluster.WaitRefused(ctx, holder, "DomainNotFound")
		cluster.CreateLinks(ctx, harness.Link(domain, holder.Namespace, "last", "https://example.com/"))
		cluster.WaitRefused(ctx, harness.Link(domain, holder.Namespace, "last", ""), "DomainNotFound")

		frozen.Lock()
		thaw := sync.OnceFunc(frozen.Unlock)
		defer thaw()
		giveUp(ctx)
		domain.ResourceVersion = ""
		cluster.CreateDomain(ctx, domain)
		cluster.WaitRefused(ctx, waiter, "CodeTaken")
		thaw()
		cluster.WaitReady(ctx, waiter)
	},
		Entry("was deleted", func(ctx context.Context) { Expect(cluster.Client.Delete(ctx, holder)).To(Succeed()) }),
		Entry("has another code", func(ctx context.Context) { cluster.Edit(ctx, holder, harness.WithCode("other")) }),
	)

	It("if the holder came and went without the cache ever showing it", func(ctx context.Context) {
		startFilteredController(func(event []byte) bool { return !bytes.Contains(event, []byte(`"name":"unseen"`)) })
		createRivals(ctx)
		unseen := harness.Link(domain, holder.Namespace, "unseen", "https://example.com/", harness.WithCode("prize"))
		Expect(cluster.Client.Delete(ctx, holder)).To(Succeed())
		cluster.CreateLinks(ctx, unseen)
		Expect(cluster.Client.Patch(ctx, &cluster.Claims(ctx, domain)[0],
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"link":{"name":"unseen"}}}`)))).To(Succeed())
		cluster.CreateLinks(ctx, waiter)
		cluster.WaitRefused(ctx, waiter, "CodeTaken")
		Consistently(func() []v1.CodeClaim { return cluster.Claims(ctx, domain) }).Should(ConsistOf(HaveField("Spec.Link.Name", "unseen")))

		Expect(cluster.Client.Delete(ctx, unseen)).To(Succeed())
		cluster.WaitReady(ctx, waiter)
	})
})
