package released

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// repository returns a Git repository whose first commit has a program that prints "first", and that commit.
// In the second commit the program does not compile.
func repository(t *testing.T) (dir string, first Commit) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs git")
	}
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, fstest.MapFS{
		"go.mod":                {Data: []byte("module example.test/tiny\n")},
		"cmd/shortlink/main.go": {Data: []byte(`package main; func main() { print("first") }`)},
	})).To(Succeed())
	runGit(t, dir, "init")
	runGit(t, dir, "add", ".")
	runGit(t, dir, "commit", "-m", "First")
	first = Commit(runGit(t, dir, "rev-parse", "HEAD"))
	g.Expect(os.WriteFile(filepath.Join(dir, "cmd/shortlink/main.go"), []byte("broken"), 0o600)).To(Succeed())
	runGit(t, dir, "commit", "-am", "Second")

	// The user's cache folder moves, and Go's build cache stays where it is.
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	g.Expect(err).NotTo(HaveOccurred())
	t.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if cache, _ := os.UserCacheDir(); cache != os.Getenv("XDG_CACHE_HOME") { // macOS ignores that variable.
		t.Setenv("HOME", t.TempDir())
	}
	return dir, first
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgSign=false"}
	output, err := git(t.Context(), dir, append(settings, args...)...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(string(output))
}

func TestBuildsTheCommitOnceAndIgnoresTheWorkingTree(t *testing.T) {
	g := NewWithT(t)
	dir, first := repository(t)
	tree, err := Build(t.Context(), dir, first)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(exec.Command(tree.Server()).CombinedOutput()).To(BeEquivalentTo("first"))

	marker := filepath.Join(tree.Bin, "marker")
	g.Expect(os.WriteFile(marker, nil, 0o600)).To(Succeed())
	g.Expect(Build(t.Context(), dir, first)).To(Equal(tree))
	g.Expect(marker).To(BeARegularFile())
}

func TestAFailedBuildIsNeitherCachedNorSkipped(t *testing.T) {
	g := NewWithT(t)
	dir, _ := repository(t)
	t.Setenv("CI", "")
	for range 2 {
		_, err := Build(t.Context(), dir, Commit(runGit(t, dir, "rev-parse", "HEAD")))
		g.Expect(err).To(MatchError(ContainSubstring("main.go")))
		g.Expect(MaySkip(err)).To(BeFalse())
	}
}

func TestMissingHistoryMayBeSkippedExceptInCI(t *testing.T) {
	dir, first := repository(t)
	shallow := t.TempDir()
	runGit(t, dir, "clone", "--depth=1", "file://"+dir, shallow)
	for name, checkout := range map[string]string{"source archive": t.TempDir(), "shallow clone": shallow} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := Build(t.Context(), checkout, first)
			g.Expect(errors.Is(err, ErrNoHistory)).To(BeTrue(), "%v", err)
			g.Expect(err).To(MatchError(ContainSubstring("git fetch --unshallow")))
			t.Setenv("CI", "")
			g.Expect(MaySkip(err)).To(BeTrue())
			t.Setenv("CI", "true")
			g.Expect(MaySkip(err)).To(BeFalse())
		})
	}
}
