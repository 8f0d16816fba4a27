package create

import (
	"strings"
	"testing"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

func TestAManifestNeedsNoClusterAndKeepsItsCodeAString(t *testing.T) {
	for _, code := range []string{"007", "no", "1e3", "null"} {
		got, err := clitest.RunOffline(t, NewCommand, "create", "https://example.com/a?b=1&c=2", "--code", code, "--description", "Bond", "-n", "docs", "--dry-run=client", "-o", "yaml")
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
		if out, err := clitest.RunOffline(t, NewCommand, append([]string{"create"}, args...)...); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%q: got %q and %v, want only an error with %q", args, out, err, want)
		}
	}
}
