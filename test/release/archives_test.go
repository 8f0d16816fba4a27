//go:build e2e

package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = It("runs from the files of make dist", func(ctx context.Context) {
	const version, image = "v1.2.3-rc.1", "registry.example.com:5000/shortlink:v1.2.3-rc.1"
	dist, bin := GinkgoT().TempDir(), GinkgoT().TempDir()
	shell{dir: checkout}.run(ctx, "make", "dist", "VERSION="+version, "IMG="+image, "DIST_DIR="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dist, name))
		Expect(err).NotTo(HaveOccurred())
		return content
	}
	digest := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256(read(name))) }
	archive := func(program string) string {
		return strings.Join([]string{program, version, runtime.GOOS, runtime.GOARCH}, "_") + ".tar.gz"
	}
	const chart = "shortlink-1.2.3-rc.1.tgz"

	By("checking the checksums")
	var sums []string
	for _, name := range []string{archive("shortlink"), archive("kubectl-shortlink"), chart, "install.yaml", "shortlink.yaml"} {
		sums = append(sums, digest(name)+"  "+name)
	}
	Expect(strings.Split(strings.TrimSpace(string(read("checksums.txt"))), "\n")).To(ConsistOf(sums))

	By("running the programs")
	for _, program := range []string{"shortlink", "kubectl-shortlink"} {
		shell{dir: bin}.run(ctx, "tar", "-xzf", filepath.Join(dist, archive(program)), program, "LICENSE")
	}
	expectProgramsRun(ctx, bin, version)

	By("reading the Krew manifest")
	var krew struct {
		Spec struct {
			Version   string
			Platforms []struct{ URI, Sha256, Bin string }
		}
	}
	Expect(yaml.Unmarshal(read("shortlink.yaml"), &krew)).To(Succeed())
	Expect(krew.Spec.Version).To(Equal(version))
	Expect(krew.Spec.Platforms).To(ConsistOf(And(
		HaveField("URI", HaveSuffix("/"+version+"/"+archive("kubectl-shortlink"))),
		HaveField("Sha256", digest(archive("kubectl-shortlink"))),
		HaveField("Bin", "kubectl-shortlink"))))

	By("finding the release's image in the installer and the chart")
	Expect(string(read("install.yaml"))).To(And(
		ContainSubstring("kind: CustomResourceDefinition"), ContainSubstring("image: "+image+"\n"), Not(ContainSubstring("image: shortlink"))))
	rendered := shell{dir: dist}.run(ctx, cmp.Or(os.Getenv("HELM"), "helm"), "template", "shortlink", chart, "--kube-version=1.32.0",
		"--set=url=https://go.example.com,image.repository=registry.example.com:5000/shortlink")
	Expect(rendered).To(ContainSubstring(image))
})
