package manifests_test

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A Helm release", func() {
	It("keeps its domain and links through an upgrade, an uninstall and a new install", func(ctx context.Context) {
		const namespace = "--namespace=" + local.Namespace
		// The control plane already has the objects of config/rbac. The release adopts them, and uninstalling
		// it deletes them, so the cleanup applies them again for the other specs.
		output(helm(ctx, "install", "shortlink", chart, namespace, url, "--take-ownership"))
		DeferCleanup(func(ctx context.Context) {
			output(helm(ctx, "uninstall", "shortlink", namespace, "--ignore-not-found"))
			output(cluster.Kubectl(ctx, "delete", "linkdomain", "default"))
			output(cluster.Kubectl(ctx, "apply", "--server-side", "-k", filepath.Join(cluster.Checkout, "config", "rbac")))
		})
		domain := func() *v1.LinkDomain {
			var domain v1.LinkDomain
			Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "default"}, &domain)).To(Succeed())
			return &domain
		}
		first := domain()
		controller := cluster.StartControllers(ctx, 1)[0]
		link := cluster.CreateReady(ctx, harness.Link(first, cluster.Namespace(ctx), "handbook", "https://example.com/handbook"))
		Expect(controller.Stop()).To(Succeed())

		By("upgrading, CRDs first")
		apply := cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--field-manager=helm", "-f", "-")
		apply.Stdin = strings.NewReader(output(helm(ctx, "show", "crds", chart)))
		Expect(strings.Count(output(apply), "serverside-applied")).To(Equal(4))
		output(helm(ctx, "upgrade", "shortlink", chart, namespace, "--reset-then-reuse-values", "--set=domain.spec.extraHosts={go}"))
		Expect(domain()).To(And(HaveField("UID", first.UID), HaveField("Spec.ExtraHosts", ConsistOf("go"))))

		By("uninstalling")
		output(helm(ctx, "uninstall", "shortlink", namespace))
		err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: local.Namespace, Name: "shortlink-redirector"}, &appsv1.Deployment{})
		Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))

		By("installing again")
		output(helm(ctx, "install", "shortlink", chart, namespace, url))
		Expect(domain().UID).To(Equal(first.UID))
		Eventually(cluster.StartRedirector(ctx).Visiting(link.Status.URL)).Should(harness.RedirectTo(link.Spec.Target))
	})
})
