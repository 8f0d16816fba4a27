//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	beForbidden = MatchError(apierrors.IsForbidden, "Forbidden")
	emptyPatch  = client.RawPatch(types.MergePatchType, []byte("{}"))
)

func expectEditorIsConfined(ctx context.Context, namespace string) {
	GinkgoHelper()
	// Bind the role cluster-wide. A RoleBinding never grants access to cluster-scoped claims and domains,
	// so with one this check would pass whatever the role allowed.
	const user = "shortlink-e2e-editor"
	kubectl(ctx, "create", "clusterrolebinding", user, "--clusterrole=edit", "--user", user)
	defer kubectl(ctx, "delete", "clusterrolebinding", user)
	editor := clientAs(user)

	link := harness.Link(defaultDomain, namespace, "edited", "https://example.com/draft")
	Eventually(func() error { return editor.Create(ctx, link) }).Should(Succeed())
	link = cluster.WaitReady(ctx, link)
	link.Spec.Target = "https://example.com/final"
	Expect(editor.Update(ctx, link)).To(Succeed())
	expectRedirects(map[string]string{link.Status.URL: link.Spec.Target})
	Expect(editor.List(ctx, &v1.ShortLinkList{}, client.InNamespace(namespace))).To(Succeed())
	expectCannotChangeCodeOwners(ctx, editor, link)
	Expect(editor.Delete(ctx, link)).To(Succeed())
}

func expectRedirectorOnlyReads(ctx context.Context, namespace string) {
	GinkgoHelper()
	running := pods(ctx, client.MatchingLabels{"app.kubernetes.io/component": "redirector"})
	Expect(running).NotTo(BeEmpty())
	redirector := clientAs("system:serviceaccount:" + system + ":" + running[0].Spec.ServiceAccountName)

	var links v1.ShortLinkList
	Expect(redirector.List(ctx, &links, client.InNamespace(namespace))).To(Succeed())
	Expect(links.Items).NotTo(BeEmpty())
	expectNoWrites(ctx, redirector, &links.Items[0])
	expectCannotChangeCodeOwners(ctx, redirector, &links.Items[0])

	for _, where := range []string{system, namespace} {
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: where}}
		Expect(redirector.Create(ctx, review)).To(Succeed())
		// Ignore the selfsubject reviews. Every account may create those to ask about itself, and they store nothing.
		rules := slices.DeleteFunc(review.Status.ResourceRules, func(rule authorizationv1.ResourceRule) bool {
			return !slices.ContainsFunc(rule.Resources, func(resource string) bool { return !strings.HasPrefix(resource, "selfsubject") })
		})
		Expect(rules).To(HaveEach(HaveField("Verbs", HaveEach(BeElementOf("get", "list", "watch")))), "in %s", where)
	}
}

func expectCannotChangeCodeOwners(ctx context.Context, user client.Client, link *v1.ShortLink) {
	GinkgoHelper()
	claims, domain := cluster.Claims(ctx, defaultDomain), &v1.LinkDomain{}
	Expect(claims).NotTo(BeEmpty())
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(defaultDomain), domain)).To(Succeed())
	expectNoWrites(ctx, user, &claims[0])
	expectNoWrites(ctx, user, domain)
	expectNoWrites(ctx, user, &v1.LinkBlock{ObjectMeta: metav1.ObjectMeta{Name: "any"}})
	for _, object := range []client.Object{link, domain} {
		Expect(user.Status().Update(ctx, object)).To(beForbidden, "update the status of a %T", object)
		Expect(user.Status().Patch(ctx, object, emptyPatch)).To(beForbidden, "patch the status of a %T", object)
	}
}

func expectNoWrites(ctx context.Context, user client.Client, object client.Object) {
	GinkgoHelper()
	Expect(user.Create(ctx, object)).To(beForbidden, "create a %T", object)
	Expect(user.Update(ctx, object)).To(beForbidden, "update a %T", object)
	Expect(user.Patch(ctx, object, emptyPatch)).To(beForbidden, "patch a %T", object)
	Expect(user.Delete(ctx, object)).To(beForbidden, "delete a %T", object)
	Expect(user.DeleteAllOf(ctx, object, client.InNamespace(object.GetNamespace()))).To(beForbidden, "delete every %T", object)
}
