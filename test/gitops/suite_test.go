// Package gitops_test checks catalogs that live in Git: pin and lint, Flux, Argo CD, and the examples.
package gitops_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	cluster    *harness.Cluster
	redirector *harness.Redirector
	plugin     string
)

func TestGitOps(t *testing.T) { harness.RunSuite(t, "GitOps") }

var _ = BeforeSuite(func(ctx context.Context) {
	plugin = filepath.Join(GinkgoT().TempDir(), "kubectl-shortlink")
	build := exec.CommandContext(ctx, "go", "build", "-o", plugin, "./cmd/kubectl-shortlink")
	build.Dir, build.Env = harness.Checkout(), append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "build the plugin: %s", output)
	cluster, redirector = startInstallation(ctx)
})

func startInstallation(ctx context.Context) (*harness.Cluster, *harness.Redirector) {
	GinkgoHelper()
	started := harness.Start()
	started.StartControllers(ctx, 1)
	return started, started.StartRedirector(ctx)
}

// shortlink runs the plugin in a directory, against the suite's cluster, and returns all that it printed.
func shortlink(ctx context.Context, directory string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, plugin, args...)
	command.Dir, command.Env = directory, cluster.KubectlEnv()
	output, err := command.CombinedOutput()
	GinkgoWriter.Printf("%v: %.2000s\n", args, output)
	return string(output), err
}

func kubectl(ctx context.Context, on *harness.Cluster, args ...string) string {
	GinkgoHelper()
	output, err := on.Kubectl(ctx, args...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

func example(path string) string {
	return filepath.Join(harness.Checkout(), "examples", filepath.FromSlash(path))
}

func read(path string) string {
	GinkgoHelper()
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func write(path, text string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
}
