//go:build e2e

// Package release installs the programs in the ways that users do, and runs them outside the checkout. It builds
// only this machine's platform. `make test-release` runs it.
package release

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/toolcache"
)

var checkout string

func TestRelease(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "release")
}

var _ = BeforeSuite(func() {
	var err error
	checkout, err = toolcache.Checkout()
	Expect(err).NotTo(HaveOccurred())
})

// shell is a folder to run programs in, and variables to add to their environment.
type shell struct {
	dir string
	env []string
}

func (s shell) run(ctx context.Context, program string, args ...string) string {
	GinkgoHelper()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stderr
	out, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s: %s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

// expectProgramsRun checks that the programs in the folder bin work without a kubeconfig or a checkout.
func expectProgramsRun(ctx context.Context, bin, version string) {
	GinkgoHelper()
	user := shell{dir: bin, env: []string{"HOME=" + bin, "KUBECONFIG=" + bin + "/absent"}}
	Expect(user.run(ctx, "./shortlink", "version")).To(Equal("shortlink " + version))
	Expect(user.run(ctx, "./shortlink", "redirector", "--help")).To(ContainSubstring("--bind-address"))
	Expect(user.run(ctx, "./kubectl-shortlink", "version")).To(Equal("kubectl-shortlink " + version))
	Expect(user.run(ctx, "./kubectl-shortlink", "create", "https://example.com/", "--code=007", "--dry-run=client", "-o=yaml")).
		To(ContainSubstring(`code: "007"`))
}
