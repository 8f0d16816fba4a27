package lint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shortlink-operator/shortlink/internal/gitops/lint"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

func TestLintNeedsNoClusterAndFailsOnWarningsOnlyIfStrict(t *testing.T) {
	path := filepath.Join(t.TempDir(), "link.yaml")
	if err := os.WriteFile(path, []byte("apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: a}\nspec: {target: 'https://example.com/'}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := clitest.RunOffline(t, NewCommand, "lint", path, "-n", "docs", "-o", "json")
	var report lint.Report
	if err != nil || json.Unmarshal([]byte(out), &report) != nil || report.Warnings != 2 ||
		report.Findings[1].Reason != lint.ReasonUnpinned || report.Findings[1].Object != "ShortLink docs/a" {
		t.Errorf("got %s, %v", out, err)
	}
	if _, err := clitest.RunOffline(t, NewCommand, "lint", path, "--strict"); err == nil {
		t.Error("--strict passed with warnings")
	}
}

func TestLintDoesNotPassWhatItCouldNotCheck(t *testing.T) {
	huge, err := os.Create(filepath.Join(t.TempDir(), "huge.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer huge.Close()
	if err := huge.Truncate(64<<20 + 1); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"needs something to check": {},
		"check the path":           {t.TempDir()},
		"name a manifest":          {filepath.Join(t.TempDir(), "absent")},
		"text, json or github":     {".", "-o", "xml"},
		"larger than 64 MiB":       {huge.Name()},
	} {
		if out, err := clitest.RunOffline(t, NewCommand, append([]string{"lint"}, args...)...); err == nil || !strings.Contains(out+err.Error(), want) {
			t.Errorf("%v gives %q, %v, want %q", args, out, err, want)
		}
	}
}
