package agreement_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// codes are few and alike, so that links collide, nest, and differ only in case.
var codes = []string{"docs", "Docs", "docs/api", "docs/api/v1", "team", "Team", "team/wiki", "info", "café", "straße/1"}

// world is one domain with random links and claims. No controller runs, so statuses and claims can
// be stale, forged or missing, as they are between two writes or after a restore.
type world struct {
	*rand.Rand
	domain *v1.LinkDomain
}

func oneOf[T any](w world, values ...T) T { return values[w.IntN(len(values))] }

func (w world) oneIn(n int) bool { return w.IntN(n) == 0 }

// createNamespaces creates two namespaces. A domain with a selector admits only the first.
func createNamespaces(ctx context.Context) {
	GinkgoHelper()
	for name, labels := range map[string]map[string]string{"admitted": {"links": "yes"}, "other": nil} {
		Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})).To(Succeed())
	}
}

func createWorld(ctx context.Context, random *rand.Rand) world {
	GinkgoHelper()
	w := world{Rand: random, domain: cluster.Domain()}
	spec := &w.domain.Spec
	spec.URL += oneOf(w, "", "", "/go")
	spec.CodeMatching = oneOf(w, v1.MatchExact, v1.MatchIgnoreCase)
	spec.SharedPrefixes = oneOf(w, nil, []string{"team"})
	spec.AllowedTargetHosts = oneOf(w, nil, []string{"example.com"})
	spec.NamespaceSelector = oneOf(w, nil, &metav1.LabelSelector{MatchLabels: map[string]string{"links": "yes"}})
	if w.oneIn(4) {
		spec.InfoPages = v1.InfoPagesDisabled
	}
	Expect(cluster.Client.Create(ctx, w.domain)).To(Succeed())

	if w.oneIn(3) {
		cluster.Block(ctx, v1.LinkBlockSpec{
			Codes:      []v1.BlockedCode{{Domain: w.domain.Name, Code: oneOf(w, codes...)}},
			TargetURLs: []string{"https://example.com/" + w.linkName(w.IntN(len(codes))) + oneOf(w, "", "/closed", "/below", "/*")},
		})
	}

	for i, c := range codes {
		link := w.link(w.linkName(i), c)
		if !w.oneIn(8) {
			status := link.Status
			Expect(cluster.Client.Create(ctx, link)).To(Succeed())
			link.Status = status
			Expect(cluster.Client.Status().Update(ctx, link)).To(Succeed())
		}
		if !w.oneIn(8) {
			// Under IgnoreCase, two of the codes are one, and the first claim stays.
			Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, w.claim(c, link)))).To(Succeed())
		}
	}
	return w
}

func (w world) linkName(i int) string { return fmt.Sprintf("%s-%d", w.domain.Name, i) }

// link returns a link that usually declares the code c, and usually lists it in its status.
func (w world) link(name, c string) *v1.ShortLink {
	to := oneOf(w, "https://example.com/", "https://example.com/", "https://example.com/", "https://example.org/") + name
	link := harness.Link(w.domain, oneOf(w, "admitted", "admitted", "admitted", "other"), name, to, harness.WithCode(c))
	spec := &link.Spec
	link.Status.Code = c
	if w.oneIn(2) {
		spec.SubpathTarget = to + "/{path}"
	}
	if w.oneIn(3) {
		spec.FallbackTarget = to + "/closed"
	}
	if w.oneIn(2) {
		spec.RetiredCodes = []string{oneOf(w, codes...)}
	}
	if w.oneIn(4) {
		link.Status.Aliases = []string{oneOf(w, codes...)}
	}
	past, future := metav1.NewTime(time.Now().Add(-time.Hour)), metav1.NewTime(time.Now().Add(24*time.Hour))
	if w.oneIn(2) {
		oneOf(w,
			func() { spec.Disabled = true },
			func() { spec.StartTime = &future },
			func() { spec.ExpirationTime = &past },
			func() { spec.Domain = "elsewhere" },
			func() { spec.Target = w.domain.Spec.URL + "/" + target.EscapeCode(c) },
			func() { spec.Target = "https://exa mple.com/" },
			func() { spec.Code = "" },
			func() { harness.Following(v1.KindIngress, "app")(spec) },
			func() {
				harness.Following(v1.KindIngress, "app")(spec)
				link.Status.Target = to
			},
			func() { link.Status.Code = "" },
			func() { spec.Code, link.Status.Code = "", "" },
		)()
	}
	return link
}

// claim returns a claim on c that usually names the link, and usually has the domain's matching.
func (w world) claim(c string, link *v1.ShortLink) *v1.CodeClaim {
	claim := &v1.CodeClaim{Spec: v1.CodeClaimSpec{
		Domain: w.domain.Name, Code: c, CodeMatching: w.domain.Spec.CodeMatching,
		Origin: oneOf(w, v1.OriginDeclared, v1.OriginDeclared, v1.OriginDeclared, v1.OriginGenerated, v1.OriginReserved),
		Link:   v1.LinkReference{Namespace: link.Namespace, Name: link.Name},
	}}
	if claim.Spec.Origin == v1.OriginReserved {
		claim.Spec.Link.Name = ""
	}
	if claim.Spec.Link.Name != "" && w.oneIn(5) {
		claim.Spec.Transfer = &v1.Transfer{From: &v1.TransferSource{Namespace: link.Namespace, Name: link.Name}}
		claim.Spec.Link.Name = w.linkName(w.IntN(len(codes)))
	}
	if w.oneIn(8) {
		claim.Spec.CodeMatching = oneOf(w, v1.MatchExact, v1.MatchIgnoreCase)
	}
	claim.Name = code.ClaimName(w.domain.Name, c, claim.Spec.CodeMatching)
	if w.oneIn(20) {
		claim.Name += "-by-hand"
	}
	return claim
}

// url returns a short URL for one of the codes, respelt and decorated as people do.
func (w world) url() string {
	c := oneOf(w, codes...)
	path := target.EscapeCode(oneOf(w, c, c, c, c, strings.ToUpper(c), strings.ReplaceAll(c, "é", "e\u0301")))
	if w.oneIn(10) {
		path = strings.Replace(path, "/", "%2F", 1)
	}
	if w.oneIn(2) {
		path = fmt.Sprintf(oneOf(w, "%s.qr", "%s+", "info/%s", "%s/below", "%s/a%%2Fb/c.qr"), path)
	}
	return w.domain.Spec.URL + "/" + path + oneOf(w, "", "", "", "/", ").")
}
