package links_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^( *)```[^\n]*\n(.*?)^ *```")
	hereDocument = regexp.MustCompile(`(?ms)<<-? ?['"]?[A-Z]+['"]?[^\n]*\n(.*?)^[A-Z]+$`)
	apiVersion   = regexp.MustCompile(`(?m)^\{?apiVersion:`)
)

// The manifests of each page are applied separately from those of other pages. As in a real
// installation, the cluster already has a domain named default.
var _ = withController("The manifests in", func() {
	checkout := os.DirFS("../..")
	pages, err := fs.Glob(checkout, "README.md")
	err = errors.Join(err, fs.WalkDir(checkout, "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	}))
	Expect(err).NotTo(HaveOccurred())

	var covered []string
	for _, path := range pages {
		content, err := fs.ReadFile(checkout, path)
		Expect(err).NotTo(HaveOccurred())
		if texts := manifestTexts(string(content)); len(texts) > 0 {
			covered = append(covered, path)
			It(path+" apply, and become Ready", func(ctx context.Context) { applyPage(ctx, texts) })
		}
	}
	It("the docs are found", func() { Expect(covered).To(ContainElements("docs/links.md", "docs/domains.md", "docs/strategies.md")) })
})

// manifestTexts returns the code blocks, and the shell here-documents in them, that hold manifests.
func manifestTexts(markdown string) []string {
	var texts []string
	for _, block := range codeBlock.FindAllStringSubmatch(markdown, -1) {
		text := strings.ReplaceAll("\n"+block[2], "\n"+block[1], "\n")
		documents := hereDocument.FindAllStringSubmatch(text, -1)
		if documents == nil {
			texts = append(texts, text)
		}
		for _, document := range documents {
			texts = append(texts, document[1])
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return !apiVersion.MatchString(text) })
}

func applyPage(ctx context.Context, texts []string) {
	DeferCleanup(func(ctx context.Context) {
		// Release the page's codes, since another page may use the same ones. This cleanup runs after the links and domains are deleted.
		Eventually(func(g Gomega) {
			var claims v1.CodeClaimList
			g.Expect(cluster.Client.List(ctx, &claims)).To(Succeed())
			claims.Items = slices.DeleteFunc(claims.Items, func(claim v1.CodeClaim) bool { return strings.HasSuffix(claim.Spec.Domain, ".example.test") })
			for i := range claims.Items {
				g.Expect(cluster.Client.Delete(ctx, &claims.Items[i])).To(Succeed())
			}
			g.Expect(claims.Items).To(BeEmpty())
		}).Should(Succeed())
	})
	applyManifest(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "shortlink.dev/v1", "kind": "LinkDomain",
		"metadata": map[string]any{"name": "default"}, "spec": map[string]any{"url": "https://default.example.test"},
	}})
	for _, text := range texts {
		var applied []*unstructured.Unstructured
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
			object := &unstructured.Unstructured{}
			err := decoder.Decode(&object.Object)
			if errors.Is(err, io.EOF) {
				break
			}
			Expect(err).NotTo(HaveOccurred(), text)
			if object.Object != nil {
				applyManifest(ctx, object)
				applied = append(applied, object)
			}
		}
		for _, object := range applied {
			expectWorking(ctx, object)
		}
	}
}

func applyManifest(ctx context.Context, object *unstructured.Unstructured) {
	By("applying " + object.GetKind() + " " + object.GetName())
	ours := object.GroupVersionKind().Group == v1.GroupVersion.Group
	namespaced, err := cluster.Client.IsObjectNamespaced(object)
	if meta.IsNoMatchError(err) && !ours {
		AddReportEntry("not checked, since this API server lacks the kind", object.GroupVersionKind().String())
		return
	}
	Expect(err).NotTo(HaveOccurred())
	if namespaced {
		if object.GetNamespace() == "" {
			object.SetNamespace(metav1.NamespaceDefault)
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
		Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, namespace))).To(Succeed())
	}

	// A server-side apply refuses unknown fields.
	options := []client.ApplyOption{client.FieldOwner("docs"), client.ForceOwnership}
	if !ours && object.GetKind() != "Namespace" && object.GetKind() != "Ingress" {
		options = append(options, client.DryRunAll)
	}
	Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), options...)).To(Succeed())
	if ours {
		DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(cluster.Client.Delete(ctx, object)) })
	}
}

func expectWorking(ctx context.Context, object *unstructured.Unstructured) {
	name := metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch object.GetKind() {
	case "LinkDomain":
		domain := &v1.LinkDomain{ObjectMeta: name}
		site{ctx: ctx, domain: domain}.waitDomain("Accepted")
	case "ShortLink":
		link := cluster.WaitReady(ctx, &v1.ShortLink{ObjectMeta: name})
		if meta.IsStatusConditionTrue(link.Status.Conditions, "Active") {
			Eventually(direct.Visiting(link.Status.URL)).Should(HaveField("Status", BeEquivalentTo(link.Spec.StatusCode)))
		}
	}
}
