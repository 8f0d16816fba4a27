package gitops_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A cluster rebuilt from pinned manifests", func() {
	const links = 300

	It("serves 300 generated URLs as the old one did", func(ctx context.Context) {
		repository := GinkgoT().TempDir()
		var catalog strings.Builder
		for i := range links {
			fmt.Fprintf(&catalog, "---\n# Poster %d\napiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: poster-%d}\n"+
				"spec:\n  domain: drill\n  target:   https://example.com/posters/%d  # printed\n", i, i, i)
		}
		file, domain, overlay := filepath.Join(repository, "base", "links.yaml"), filepath.Join(repository, "domain.yaml"), filepath.Join(repository, "overlay")
		write(file, catalog.String())
		write(domain, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: drill}}\n---\n"+
			"{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: drill}, spec: {url: 'https://drill.example.test'}}\n")
		write(filepath.Join(repository, "base", "kustomization.yaml"), "namespace: base\nnameSuffix: -a\nresources: [links.yaml]\n")
		write(filepath.Join(overlay, "kustomization.yaml"), "namespace: drill\nnamePrefix: print-\nresources: [../base]\n")
		sync := func(on *harness.Cluster) {
			kubectl(ctx, on, "apply", "--server-side", "-f", domain)
			kubectl(ctx, on, "apply", "--server-side", "-k", overlay)
		}
		urls := func(on *harness.Cluster) map[string]string {
			targets := map[string]string{}
			for _, link := range on.WaitAllReady(ctx, "drill", 3*time.Minute) {
				targets[link.Status.URL] = link.Spec.Target
			}
			return targets
		}

		By("applying links that declare no code")
		sync(cluster)
		printed := urls(cluster)
		Expect(printed).To(HaveLen(links))

		By("finding them unpinned, and changing nothing")
		Expect(shortlink(ctx, repository, "lint", ".")).To(ContainSubstring("errors: 0, warnings: 300"))
		output, err := shortlink(ctx, repository, "pin", ".", "--check")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("300 of 300 links have codes that only the cluster knows"))
		Expect(shortlink(ctx, repository, "pin", ".", "--dry-run=client")).To(ContainSubstring("300 of 300 links would be pinned"))
		Expect(read(file)).To(Equal(catalog.String()))

		By("pinning, which adds one line to each link")
		Expect(shortlink(ctx, repository, "pin", ".")).To(ContainSubstring("300 of 300 links pinned"))
		pinned, added := read(file), regexp.MustCompile(`(?m)^  code: "\w{6}"\n`)
		Expect(added.FindAllString(pinned, -1)).To(HaveLen(links))
		Expect(added.ReplaceAllString(pinned, "")).To(Equal(catalog.String()))
		Expect(shortlink(ctx, repository, "pin", ".", "--check")).To(HavePrefix("0 of 300"))
		Expect(shortlink(ctx, repository, "lint", ".", "--strict")).To(ContainSubstring("passed"))

		By("applying the pinned files where they came from")
		sync(cluster)
		Expect(urls(cluster)).To(Equal(printed))
		Expect(shortlink(ctx, repository, "pin", ".")).To(HavePrefix("0 of 300"))
		Expect(read(file)).To(Equal(pinned))

		By("applying them to a new control plane")
		rebuilt, visitor := startInstallation(ctx)
		sync(rebuilt)
		for url, target := range printed {
			Eventually(visitor.Visiting(url), 2*time.Minute).Should(harness.RedirectTo(target), url)
		}
	})
})
