package manifests_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
)

// example returns the YAML block of docs/install.md that starts with a key.
func example(key string) []byte {
	GinkgoHelper()
	block := regexp.MustCompile("(?s)```yaml\n(" + key + ":.*?)```").FindStringSubmatch(read("docs/install.md"))
	Expect(block).NotTo(BeNil(), "docs/install.md has a block that starts with %s", key)
	return []byte(block[1])
}

var _ = DescribeTable("docs/install.md gives an Ingress with TLS", func(ctx context.Context, render renderer) {
	objects := render(ctx)
	Expect(tryApply(ctx, objects["Ingress/shortlink"])).To(Succeed())
	ingress := as[networkingv1.Ingress](objects, "Ingress/shortlink").Spec
	Expect(ingress.TLS).To(ConsistOf(HaveField("Hosts", ConsistOf(ingress.Rules[0].Host))))
},
	Entry("by its overlay", renderer(func(ctx context.Context) rendering {
		root := GinkgoT().TempDir()
		overlay := filepath.Join(root, "production")
		Expect(os.Mkdir(overlay, 0o700)).To(Succeed())
		Expect(os.Symlink(filepath.Join(cluster.Checkout, "config"), filepath.Join(root, "config"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), example("resources"), 0o600)).To(Succeed())
		return parse(output(cluster.Kubectl(ctx, "kustomize", overlay)))
	})),
	Entry("by its values", renderer(func(ctx context.Context) rendering {
		values := filepath.Join(GinkgoT().TempDir(), "values.yaml")
		Expect(os.WriteFile(values, example("url"), 0o600)).To(Succeed())
		return templated("--values=" + values)(ctx)
	})),
)
