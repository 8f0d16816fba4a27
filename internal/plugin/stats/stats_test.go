package stats

import (
	"strings"
	"testing"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

// An address that is accepted fails next on the missing kubeconfig, so this test sends no request.
func TestPlainHTTPIsAcceptedOnlyForLoopback(t *testing.T) {
	for address, want := range map[string]string{
		"":                                 "--api-url must be",
		"api.example.test":                 "--api-url must be",
		"https://secret@api.example.test":  "--api-url must be",
		"https://example.test/?key=secret": "--api-url must be",
		"http://api.example.test":          "plain HTTP",
		"http://127.0.0.1.example.test":    "plain HTTP",
		"http://[::1]:8001":                "--kubeconfig",
		"http://localhost:8001":            "--kubeconfig",
		"https://api.example.test":         "--kubeconfig",
	} {
		if _, err := clitest.RunOffline(t, NewCommand, "stats", "--api-url", address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want an error with %q and no secret", address, err, want)
		}
	}
}
