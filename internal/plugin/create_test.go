package plugin

import (
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// offline runs the plugin with a kubeconfig that does not exist, so reaching for a cluster fails.
func offline(t *testing.T, args ...string) (string, error) {
	t.Helper()
	streams, _, out, _ := genericiooptions.NewTestIOStreams()
	cmd := NewCommand(streams)
	cmd.SetArgs(append(args, "--kubeconfig", filepath.Join(t.TempDir(), "absent")))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestAManifestNeedsNoClusterAndKeepsItsCodeAString(t *testing.T) {
	for _, code := range []string{"007", "no", "1e3", "null"} {
		got, err := offline(t, "create", "https://example.com/a?b=1&c=2", "--code", code, "--description", "Bond", "-n", "docs", "--dry-run=client", "-o", "yaml")
		want := strings.ReplaceAll(`apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: "CODE"
  namespace: docs
spec:
  code: "CODE"
  description: Bond
  target: https://example.com/a?b=1&c=2
`, "CODE", code)
		if err != nil || got != want {
			t.Errorf("code %s: got %v and\n%s\nwant\n%s", code, err, got, want)
		}
	}
}

func TestMistakesAreNamedBeforeAClusterIsAsked(t *testing.T) {
	const url = "https://example.com/"
	for want, args := range map[string][]string{
		"one URL":      {url, "docs"},
		"the URL":      {"example.com"},
		"--code":       {url, "--code", "robots.txt"},
		"--alias":      {url, "--alias", "a,a"},
		"--labels":     {url, "-l", "team=a b"},
		"--name":       {url, "--name", "My Link"},
		"--domain":     {url, "--domain", "https://go.example.com"},
		"--dry-run":    {url, "--dry-run=true"},
		"--timeout":    {url, "--timeout=0"},
		"yaml":         {url, "-o", "xml"},
		"--kubeconfig": {url},
	} {
		if out, err := offline(t, append([]string{"create"}, args...)...); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%q: got %q and %v, want only an error with %q", args, out, err, want)
		}
	}
}

func TestDifferentLinksGetDifferentValidNames(t *testing.T) {
	seen := map[string]bool{}
	for _, spec := range []v1.ShortLinkSpec{
		{Code: "docs"}, {Code: "Docs"}, {Code: "docs", Domain: "other"}, {Code: "a/b"}, {Code: "a-b"}, {Code: "🎉"}, {Code: "文档"},
		{Target: "https://example.com/?token=secret"}, {Target: "https://example.com/"}, {Target: "https://example.com/" + strings.Repeat("a/", 200)},
	} {
		name := linkName(spec)
		if seen[name] || len(validation.IsDNS1123Label(name)) > 0 || strings.Contains(name, "secret") {
			t.Errorf("%+v is named %q, which is taken, invalid or tells its query", spec, name)
		}
		seen[name] = true
	}
}
