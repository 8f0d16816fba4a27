package gitops_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("lint", func() {
	It("passes the sample catalog in its pull-request check, and annotates a mistake", func(ctx context.Context) {
		repository := GinkgoT().TempDir()
		Expect(os.CopyFS(repository, os.DirFS(example("catalog")))).To(Succeed())
		step := regexp.MustCompile(`run: kubectl-shortlink (.*)`).FindStringSubmatch(read(filepath.Join(repository, ".github/workflows/links.yaml")))
		Expect(step).To(HaveLen(2))
		Expect(shortlink(ctx, repository, strings.Fields(step[1])...)).To(Equal("The manifests passed (objects: 4, errors: 0, warnings: 0).\n"))

		events := filepath.Join(repository, "links", "events.yaml")
		write(events, strings.Replace(read(events), "code: summit-2024", "code: hb", 1))
		output, err := shortlink(ctx, repository, strings.Fields(step[1])...)
		Expect(err).To(HaveOccurred())
		Expect(output).To(HavePrefix("::error file=links/events.yaml,line=8,title=CodeTaken::"))
	})

	DescribeTable("reads YAML as kubectl and the API server do",
		func(ctx context.Context, fields string, accepted bool) {
			file := filepath.Join(GinkgoT().TempDir(), "link.yaml")
			write(file, "apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: a}\nspec:\n  target: https://example.com/\n  "+fields+"\n")
			output, serverErr := cluster.Kubectl(ctx, "apply", "--dry-run=server", "-f", file).CombinedOutput()
			Expect(serverErr == nil).To(Equal(accepted), "kubectl: %s", output)
			_, lintErr := shortlink(ctx, "", "lint", file)
			Expect(lintErr == nil).To(Equal(accepted))
		},
		func(fields string, _ bool) string { return fields },
		Entry(nil, "code: 007", false), Entry(nil, "code: no", false), Entry(nil, "code: 1e3", false), Entry(nil, "code: 2030-01-01", true),
		Entry(nil, "code: null", true), Entry(nil, "disabled: yes", true), Entry(nil, `disabled: "true"`, false), Entry(nil, "statusCode: 301.0", true),
		Entry(nil, "startTime: 2030-01-01T00:00:00Z", true), Entry(nil, "Code: a", false), Entry(nil, "<<: {code: a}", true),
	)

	It("finds taken codes, blocks and the domain's policy in the cluster, or in files exported from it", func(ctx context.Context) {
		domain, dir := cluster.Domain(), GinkgoT().TempDir()
		holder, namespace := cluster.Namespace(ctx), cluster.Namespace(ctx)
		domain.Spec.CodeMatching = v1.MatchIgnoreCase
		domain.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": holder}}
		cluster.CreateReady(ctx, harness.Link(cluster.CreateDomain(ctx, domain), holder, "docs", "https://example.com/", harness.WithCode("docs")))
		cluster.Block(ctx, v1.LinkBlockSpec{TargetHosts: []string{"evil.example"}})
		manifest := func(target string) string {
			return fmt.Sprintf("apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: a}\nspec: {domain: %s, code: Docs, target: '%s'}\n", domain.Name, target)
		}
		write(filepath.Join(dir, "bad.yaml"), manifest("https://evil.example/"))
		write(filepath.Join(dir, "good.yaml"), manifest("https://example.com/"))
		write(filepath.Join(dir, "cluster.yaml"), kubectl(ctx, cluster, "get", "codeclaims,linkblocks", "-o", "yaml"))

		Expect(shortlink(ctx, dir, "lint", "bad.yaml", "-n", namespace)).To(ContainSubstring("passed"))
		Expect(shortlink(ctx, dir, "lint", "good.yaml", "-n", holder, "--cluster", "--strict")).To(ContainSubstring("passed"))
		refused := And(ContainSubstring("(Blocked)"), ContainSubstring("held by namespace "+holder))
		output, err := shortlink(ctx, dir, "lint", "bad.yaml", "cluster.yaml", "-n", namespace)
		Expect(err).To(HaveOccurred())
		Expect(output).To(refused)
		output, err = shortlink(ctx, dir, "lint", "bad.yaml", "--cluster", "-n", namespace)
		Expect(err).To(HaveOccurred())
		Expect(output).To(And(refused, ContainSubstring("(NamespaceNotAllowed)")))
		By("reading no cluster when the flag names one, as kubectl's does")
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "config")
		Expect(os.WriteFile(kubeconfig, []byte(`clusters: [{name: prod, cluster: {}}]`), 0o600)).To(Succeed())
		for _, flag := range [][]string{{"--cluster=prod"}, {"--cluster", "prod"}} {
			Expect(shortlink(ctx, dir, append([]string{"lint", "good.yaml", "--kubeconfig", kubeconfig}, flag...)...)).To(ContainSubstring("passed"))
		}
		output, err = shortlink(ctx, dir, "lint", "good.yaml", "--cluster", "--as", "nobody")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("ask an administrator"))
	})

	It("gives the reasons that the controller gives", func(ctx context.Context) {
		namespace, file := cluster.Namespace(ctx), filepath.Join(GinkgoT().TempDir(), "links.yaml")
		text := "---\n{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: strict}, spec: {url: 'https://strict.example.test', " +
			"codes: {strategy: None}, sharedPrefixes: [d], allowedTargetHosts: [example.com, strict.example.test]}}\n"
		for name, spec := range map[string]string{
			"sound": "code: a, target: 'https://example.com/'", "uncoded": "target: 'https://example.com/'",
			"prefix": "code: d, target: 'https://example.com/'", "foreign": "code: b, target: 'https://example.org/'",
			"loop": "code: c, target: 'https://strict.example.test/c'", "host": "code: e, target: 'https://a b/'",
		} {
			text += fmt.Sprintf("---\n{apiVersion: shortlink.dev/v1, kind: ShortLink, metadata: {name: %s}, spec: {domain: strict, %s}}\n", name, spec)
		}
		write(file, text)
		output, err := shortlink(ctx, "", "lint", "-n", namespace, file)
		Expect(err).To(HaveOccurred())
		predicted := map[string]string{"sound": v1.ReasonGranted}
		for _, finding := range regexp.MustCompile(`(?m)error: ShortLink \S+/(\w+): .*\((\w+)\)$`).FindAllStringSubmatch(output, -1) {
			predicted[finding[1]] = finding[2]
		}

		kubectl(ctx, cluster, "apply", "-n", namespace, "-f", file)
		Eventually(func() map[string]string {
			reasons := map[string]string{}
			for _, link := range cluster.Links(ctx, namespace) {
				if ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady); ready != nil {
					reasons[link.Name] = ready.Reason
				}
			}
			return reasons
		}).Should(And(HaveLen(6), Equal(predicted)))
	})
})
