package snapshot_test

import (
	"context"
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = It("gives the same answers from its snapshot as from the cluster", func(ctx context.Context) {
	const site = "https://example.com/"
	team, expelled := cluster.Namespace(ctx), cluster.Namespace(ctx)
	label := func(namespace, value string) {
		object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
		before := object.DeepCopy()
		object.Labels = map[string]string{"links": value}
		Expect(cluster.Client.Patch(ctx, object, client.MergeFrom(before))).To(Succeed())
	}
	label(team, "yes")
	label(expelled, "yes")
	domain := cluster.Domain()
	domain.Spec.CodeMatching, domain.Spec.ExtraHosts = v1.MatchIgnoreCase, []string{"short.example.test"}
	domain.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"links": "yes"}}
	cluster.CreateDomain(ctx, domain)

	past, future := new(metav1.NewTime(time.Now().Add(-time.Hour))), new(metav1.NewTime(time.Now().Add(time.Hour)))
	for name, spec := range map[string]v1.ShortLinkSpec{
		"wiki":      {Aliases: []string{"Ünï"}, RetiredCodes: []string{"old"}, Listed: true, Description: "The team's wiki", SubpathTarget: site + "pages/{path}"},
		"permanent": {StatusCode: http.StatusMovedPermanently, CacheSeconds: new(int32(0)), QueryPolicy: v1.QueryDrop, Listed: true},
		"split":     {Variants: []v1.Variant{{Percent: 50, Target: site + "b"}}},
		"soon":      {StartTime: future, FallbackTarget: site + "wait"},
		"over":      {ExpirationTime: past},
		"off":       {Disabled: true},
		"deleted":   {},
		"app": {Rules: []v1.Rule{
			{When: v1.Match{QueryParams: []v1.QueryParam{{Name: "beta", Value: new("")}}}, Target: site + "beta"},
			{When: v1.Match{Languages: []string{"de"}, Countries: []string{"AT"}}, Target: site + "at"},
			{When: v1.Match{Platforms: []v1.Platform{v1.PlatformAndroid}}, Target: site + "android"},
		}},
	} {
		link := harness.Link(domain, team, name, "")
		spec.Domain, spec.Code, spec.Target = domain.Name, name, site+name
		link.Spec = spec
		cluster.CreateReady(ctx, link)
	}
	cluster.CreateReady(ctx, harness.Link(domain, expelled, "expelled", site, harness.WithCode("expelled")))
	label(expelled, "no")
	Expect(cluster.Client.Delete(ctx, harness.Link(domain, team, "deleted", ""))).To(Succeed())

	By("adding a younger domain that wants the same host, and would get it by name")
	Eventually(func() time.Duration { return time.Since(domain.CreationTimestamp.Time) }).Should(BeNumerically(">", time.Second))
	rival := &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "a-rival"}, Spec: v1.LinkDomainSpec{URL: "https://short.example.test"}}
	Expect(cluster.Client.Create(ctx, rival)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return cluster.Client.Delete(ctx, rival) })

	answers := func(r *harness.Redirector) map[string]harness.Answer {
		all := map[string]harness.Answer{}
		visit := func(name, path string, options ...harness.VisitOption) {
			answer, err := r.Visit(domain.Spec.URL+path, options...)
			Expect(err).NotTo(HaveOccurred())
			answer.Header.Del("Date")
			all[name] = answer
		}
		for _, path := range []string{
			"/wiki", "/WIKI?a=1", "/%C3%BCn%C3%AF", "/wiki/a/b", "/old", "/permanent?a=1", "/soon", "/over", "/off", "/deleted", "/expelled", "/unknown",
			"/app", "/app?beta", "/app?beta=no", "/", "/?q=team", "/wiki+", "/app+", "/wiki.qr",
		} {
			visit(path, path)
		}
		visit("extra host", "/wiki", harness.WithHost("short.example.test"))
		visit("Austria", "/app", harness.WithHeader("Accept-Language", "de"), harness.WithHeader("X-Country", "AT"))
		visit("Android", "/app", harness.WithHeader("User-Agent", "Mozilla/5.0 (Linux; Android 14; Pixel 8) Chrome/120.0 Mobile Safari/537.36"))
		for i := range 32 {
			visit(fmt.Sprint("visitor ", i), "/split", harness.WithHeader("X-Forwarded-For", fmt.Sprint("192.0.2.", i)))
		}
		return all
	}

	p := newPod(ctx)
	first := p.startAndSave(ctx)
	before := answers(first)
	for name, location := range map[string]string{
		"extra host": "wiki", "/wiki/a/b": "pages/a/b", "/soon": "wait", "/app?beta": "beta?beta", "/app?beta=no": "app?beta=no", "Austria": "at", "Android": "android",
	} {
		Expect(before[name]).To(harness.RedirectTo(site+location), name)
	}
	Expect(before).To(And(ContainElement(harness.RedirectTo(site+"b")), ContainElement(harness.RedirectTo(site+"split"))))
	Expect(before["/old"]).To(harness.Refuse(http.StatusGone))
	Expect(before["/expelled"].Location).To(BeEmpty())
	Expect(before["/?q=team"].Body).To(And(ContainSubstring("/wiki"), Not(ContainSubstring("/permanent"))))

	first.Kill()
	p.disconnect()
	second := p.start(ctx)
	for name, answer := range answers(second) {
		Expect(answer).To(Equal(before[name]), name)
	}
	Expect(second.Metric(ctx, serving)).To(BeEquivalentTo(1))
})
