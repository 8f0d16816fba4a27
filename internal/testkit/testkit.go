// Package testkit holds the helpers that the tests of several packages share.
package testkit

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property test with a fixed seed, so that every run tries the same cases.
// The flag -rapid.seed chooses another seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := errors.Join(seed.Set("1"), flag.Set("rapid.nofailfile", "true")); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// publicDataVariable names the folder of large public test files, which are not in the repository.
const publicDataVariable = "SHORTLINK_PUBLIC_DATA"

// Data returns the content of a public test file from the folder that SHORTLINK_PUBLIC_DATA names.
// It skips the test if the variable is not set, and fails it if the folder lacks the file.
//
// Use it only for an extra case, beside one that reads a small fixture and always runs.
func Data(tb testing.TB, name string) []byte {
	tb.Helper()
	dir := os.Getenv(publicDataVariable)
	if dir == "" {
		tb.Skipf("this extra case reads the public file %s: to run it, set %s to a folder that has the file", name, publicDataVariable)
	}
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		tb.Fatalf("%v: set %s to the absolute path of a folder that has %s, or unset it", err, publicDataVariable, name)
	}
	return content
}

// Fixture returns the content of a file in the testdata folder of the package under test.
func Fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return content
}
