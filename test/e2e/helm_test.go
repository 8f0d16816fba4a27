//go:build e2e

package e2e

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Installed by Helm", Ordered, ContinueOnFailure, Label("helm"), func() {
	const chart = "config/chart"
	var team string
	release := func(ctx context.Context, verb string, flags ...string) {
		colon := strings.LastIndex(image, ":")
		helm(ctx, append([]string{verb, "shortlink", chart, "--set-string",
			"url=" + baseURL + ",image.repository=" + image[:colon] + ",image.tag=" + image[colon+1:] + ",ingress.className=" + ingressClass,
		}, flags...)...)
	}
	install := func(ctx context.Context) {
		release(ctx, "install", "--create-namespace", "--wait", "--timeout", rolloutTimeout.String())
		awaitRollouts(ctx)
	}
	uninstall := func(ctx context.Context) { helm(ctx, "uninstall", "shortlink", "--ignore-not-found") }

	BeforeAll(func(ctx context.Context) {
		DeferCleanup(removeEverything)
		DeferCleanup(uninstall)
		team = createNamespace(ctx)
		install(ctx)
	})

	It("redirects a first link through the Ingress", func(ctx context.Context) {
		applyFirstLink(ctx, team)
	})

	It("fails no request during an upgrade that changes the CRDs and replaces every pod", func(ctx context.Context) {
		const crd = "crd/shortlinks.shortlink.dev"
		schema := func() string { return kubectl(ctx, "get", crd, "-o=jsonpath={.spec.versions[0].schema}") }
		current := schema()
		By("removing a field from the schema, to imitate an older release")
		kubectl(ctx, "patch", crd, "--type=json",
			`--patch=[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/description"}]`)
		Expect(schema()).NotTo(Equal(current))

		expectSeamlessReplacement(ctx, team, func() {
			pipe(ctx, helm(ctx, "show", "crds", chart), "kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager=helm", "-f", "-")
			release(ctx, "upgrade", "--set=controller.podAnnotations.revision=next,redirector.podAnnotations.revision=next")
		})
		Expect(schema()).To(Equal(current))
	})

	It("keeps every short URL through uninstall and install", func(ctx context.Context) {
		expectReinstallKeepsLinks(ctx, team, func() { uninstall(ctx) }, func() { install(ctx) })
	})

	It("counts clicks in PostgreSQL, and reports them through the REST API and on the info page", func(ctx context.Context) {
		expectStatistics(ctx, team, func(values string) { release(ctx, "upgrade", "--set="+values) })
	})
})
