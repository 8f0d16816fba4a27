// Package upgrade_test upgrades from every release in hack/released to the working tree, and rolls back.
//
// It keeps to what users can see: URLs, the REST API, the plugin, metrics and Kubernetes objects.
// It never reads the statistics tables, so their layout is free to change.
package upgrade_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/released"
	"github.com/shortlink-operator/shortlink/hack/toolcache"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// version is a release, or the working tree.
type version struct {
	// name tells versions apart in a failure's message.
	name                   string
	source, server, plugin string
}

var (
	releases      = map[released.Commit]version{}
	currentPlugin string
)

func TestUpgrade(t *testing.T) {
	checkout, err := toolcache.Checkout()
	if err != nil {
		t.Fatal(err)
	}
	for _, commit := range released.Commits {
		tree, err := released.Build(t.Context(), checkout, commit)
		if released.MaySkip(err) {
			t.Skip("Skipping the upgrade suite, because", err)
		} else if err != nil {
			t.Fatal(err)
		}
		releases[commit] = version{name: "release " + commit.Short(), source: tree.Source, server: tree.Server(), plugin: tree.Plugin()}
	}
	harness.RunSuite(t, "Upgrade")
}

var _ = BeforeSuite(func(ctx context.Context) {
	currentPlugin = filepath.Join(GinkgoT().TempDir(), "kubectl-shortlink")
	build := exec.CommandContext(ctx, "go", "build", "-o", currentPlugin, "./cmd/kubectl-shortlink")
	build.Dir, build.Env = harness.Checkout(), released.GoEnv()
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "build the plugin: %s", output)
})
