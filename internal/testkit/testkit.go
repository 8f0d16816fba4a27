// Package testkit has what the unit tests of several packages share.
package testkit

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := errors.Join(seed.Set("1"), flag.Set("rapid.nofailfile", "true")); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Data returns a file of public test data from shared/data, beside the
// checkout, and skips the test if that is absent.
func Data(tb testing.TB, name string) []byte {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	content, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../../shared/data", name)) //nolint:gosec // tests name the file
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("skipped: ../shared/data/%s is absent", name)
	} else if err != nil {
		tb.Fatal(err)
	}
	return content
}
