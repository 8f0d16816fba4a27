// Package manifests_test checks what kustomize and the Helm chart render, against a real API server.
package manifests_test

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	cluster  *harness.Cluster
	helmHome string
)

func TestManifests(t *testing.T) { harness.RunSuite(t, "Manifests") }

var _ = BeforeSuite(func() { cluster, helmHome = harness.Start(), GinkgoT().TempDir() })

// output runs a command that must succeed, and returns its standard output.
func output(cmd *exec.Cmd) string {
	GinkgoHelper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s:\n%s%s", cmd, stdout, &stderr)
	return string(stdout)
}

// tool finds an optional program. For "helm", it uses the variable HELM if that is set, and PATH otherwise.
func tool(name string) (path string, found bool) {
	path, err := exec.LookPath(cmp.Or(os.Getenv(strings.ToUpper(name)), name))
	return path, err == nil
}

// helm returns a command that connects to the suite's control plane and ignores the user's settings.
func helm(ctx context.Context, args ...string) *exec.Cmd {
	GinkgoHelper()
	path, found := tool("helm")
	if !found {
		const missing = "this spec needs Helm 4: put helm on PATH, or set HELM"
		if os.Getenv("CI") == "true" {
			Fail(missing)
		}
		Skip(missing)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = cluster.Checkout
	cmd.Env = append(cluster.KubectlEnv(), "HOME="+helmHome)
	return cmd
}

func read(path string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(cluster.Checkout, path))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}
