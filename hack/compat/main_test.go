package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/released"
)

// files are the contents of a source tree, by path.
type files map[string]string

// edited returns a copy in which the first occurrence of a text is replaced in one file.
func (f files) edited(t *testing.T, path, from, to string) files {
	t.Helper()
	NewWithT(t).Expect(f[path]).To(ContainSubstring(from), "the test's own edit")
	edited := files{path: strings.Replace(f[path], from, to, 1)}
	for other, content := range f {
		if other != path {
			edited[other] = content
		}
	}
	return edited
}

func (f files) write(t *testing.T) released.Tree {
	t.Helper()
	g, tree := NewWithT(t), released.Tree{Source: t.TempDir(), Bin: t.TempDir()}
	for path, content := range f {
		path = filepath.Join(tree.Source, path)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	return tree
}

// edit is a change to one file, and the one problem that it must cause. An empty want means that it is compatible.
type edit struct{ path, from, to, want string }

// testEdits compares the given files with each edited copy of them.
func testEdits(t *testing.T, compare func(context.Context, released.Tree, released.Tree) (problems, error), base files, edits map[string]edit) {
	t.Helper()
	release := base.write(t)
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found, err := compare(t.Context(), release, base.edited(t, edit.path, edit.from, edit.to).write(t))
			g.Expect(err).NotTo(HaveOccurred())
			if edit.want == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ConsistOf(ContainSubstring(edit.want)))
			}
		})
	}
}

func TestOneFailingCheckFailsTheRunAndTheOthersStillRun(t *testing.T) {
	g := NewWithT(t)
	release := files{chartValues: "a: 1", chartSchema: "{}", crdFile: sampleCRD}
	current := release.edited(t, chartValues, "a:", "b:")
	var out strings.Builder
	err := runChecks(t.Context(), &out, []check{{"chart", compareChart}, {"CRDs", compareCRDs}}, nil, release.write(t), current.write(t))
	g.Expect(err).To(MatchError(errIncompatible))
	g.Expect(out.String()).To(Equal("  FAIL  chart\n          values.yaml .a: the value was removed\n  ok    CRDs\n"))
}

func TestAReleaseWithNothingToCompareIsAnError(t *testing.T) {
	empty := files{chartValues: "", chartSchema: "{}"}.write(t)
	_, err := compareChart(t.Context(), empty, empty)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("found nothing to compare")))
}

// withDependencies makes the files a module that may import whatever this project does.
func withDependencies(t *testing.T, f files) files {
	t.Helper()
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join("..", "..", name))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		f[name] = string(content)
	}
	return f.edited(t, "go.mod", "github.com/shortlink-operator/shortlink", "example.test/m")
}
