//go:build e2e

package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/shortlink-operator/shortlink"

var _ = It("runs from go install of the last commit, by way of a local Git URL", func(ctx context.Context) {
	// No real release has this version, so even if a killed run leaves it in the module cache, it hides no real one.
	version := fmt.Sprintf("v0.0.1-test.%d", time.Now().UnixNano())
	outside := shell{dir: GinkgoT().TempDir()}
	repository, fetched, bin := filepath.Join(outside.dir, "shortlink.git"), filepath.Join(outside.dir, "modules"), filepath.Join(outside.dir, "bin")
	outside.run(ctx, "git", "clone", "--quiet", "--bare", checkout, repository)
	outside.run(ctx, "git", "--git-dir", repository, "-c", "tag.gpgSign=false", "tag", version, "HEAD")

	By("fetching the module from Git into a separate module cache, since Go would otherwise cache this local clone under the public URL")
	// GOFLAGS replaces whatever this machine sets, and makes the fetched files removable.
	private := []string{"GOFLAGS=-modcacherw", "GOWORK=off", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=none", "CGO_ENABLED=0"}
	shell{dir: outside.dir, env: slices.Concat(private, []string{
		"GOMODCACHE=" + fetched, "GOPROXY=direct", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	})}.run(ctx, "go", "mod", "download", module+"@"+version)

	By("installing it with the usual module cache, so that the dependencies need not be compiled again")
	shell{dir: checkout}.run(ctx, "go", "mod", "download")
	DeferCleanup(removeFromModuleCache, outside.run(ctx, "go", "env", "GOMODCACHE"), version)
	shell{dir: outside.dir, env: slices.Concat(private, []string{"GOBIN=" + bin, "GOPROXY=file://" + fetched + "/cache/download"})}.
		run(ctx, "go", "install", module+"/cmd/shortlink@"+version, module+"/cmd/kubectl-shortlink@"+version)
	expectProgramsRun(ctx, bin, version)
})

// removeFromModuleCache removes one version of the module from a module cache.
func removeFromModuleCache(cache, version string) {
	GinkgoHelper()
	Expect(os.RemoveAll(filepath.Join(cache, module+"@"+version))).To(Succeed())
	downloads := filepath.Join(cache, "cache", "download", module, "@v")
	files, err := filepath.Glob(filepath.Join(downloads, version+".*"))
	Expect(err).NotTo(HaveOccurred())
	// The file "list" names the version too. Go writes it again with the next download.
	for _, file := range append(files, filepath.Join(downloads, "list")) {
		Expect(os.RemoveAll(file)).To(Succeed())
	}
}
