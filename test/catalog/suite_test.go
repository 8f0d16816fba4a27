// Package catalog_test checks import and export, from a file to a visitor's answer and back.
//
// All specs share one control plane. Each starts its own controller, so that it can empty the cluster.
package catalog_test

import (
	"bytes"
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
	cluster *harness.Cluster
	plugin  string
)

func TestCatalog(t *testing.T) { harness.RunSuite(t, "Catalog") }

var _ = BeforeSuite(func() {
	plugin = filepath.Join(GinkgoT().TempDir(), "kubectl-shortlink")
	build := exec.Command("go", "build", "-o", plugin, "./cmd/kubectl-shortlink")
	build.Dir, build.Env = harness.Checkout(), append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "build the plugin: %s", output)
	cluster = harness.Start()
})

func run(ctx context.Context, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, progress bytes.Buffer
	cmd := exec.CommandContext(ctx, plugin, args...)
	cmd.Env = append(os.Environ(), cluster.KubectlEnv()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &progress
	err = cmd.Run()
	return out.String(), progress.String(), err
}

// succeed runs the plugin, and returns its standard output.
func succeed(ctx context.Context, stdin string, args ...string) string {
	GinkgoHelper()
	stdout, stderr, err := run(ctx, stdin, args...)
	Expect(err).NotTo(HaveOccurred(), stderr)
	return stdout
}

// fail runs the plugin, and returns its standard error.
func fail(ctx context.Context, stdin string, args ...string) string {
	GinkgoHelper()
	stdout, stderr, err := run(ctx, stdin, args...)
	Expect(err).To(MatchError("exit status 1"), stdout+stderr)
	return stderr
}
