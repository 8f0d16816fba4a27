package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

func fileToImport(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "links.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportWritesNothingForABadRowUnlessToldToSkipIt(t *testing.T) {
	file := fileToImport(t, "code,url\n007,https://example.com/bond\nbad code,https://example.com\nno,/no\n")
	args := []string{"import", file, "-n", "docs", "--base-url", "https://example.com"}
	if got, err := clitest.RunOffline(t, NewCommand, args...); got != "" || err == nil || !strings.Contains(err.Error(), "--skip-invalid") {
		t.Errorf("got %v and\n%s", err, got)
	}
	const want = `apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: "007"
  namespace: docs
spec:
  code: "007"
  target: https://example.com/bond
---
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: "no"
  namespace: docs
spec:
  code: "no"
  target: https://example.com/no
`
	if got, err := clitest.RunOffline(t, NewCommand, append(args, "--skip-invalid")...); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestImportNamesMistakesInItsFlags(t *testing.T) {
	file := fileToImport(t, "https://example.com\n")
	for command, want := range map[string]string{
		"import":                             "one file",
		"import FILE --format excel":         "one of csv, urls",
		"import FILE --base-url example.com": "--base-url needs a scheme",
		"import FILE --time-zone Mars":       "--time-zone",
		"import FILE --overwrite":            "add --apply",
		"import FILE --apply --dry-run yes":  "none, client or server",
		"import FILE -o csv":                 "yaml or json",
	} {
		args := strings.Fields(command)
		if len(args) > 1 && args[1] == "FILE" {
			args[1] = file
		}
		if got, err := clitest.RunOffline(t, NewCommand, args...); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and %q, want %q", command, err, got, want)
		}
	}
}
