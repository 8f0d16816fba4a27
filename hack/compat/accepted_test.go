package main

import (
	"context"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/released"
)

func TestAnAcceptedChangeExcusesExactlyOneProblem(t *testing.T) {
	const change = "Limit: value changed from 1 to 2"
	for name, test := range map[string]struct {
		found                problems
		incompatible, unused bool
		output               string
	}{
		"the change alone":    {found: problems{change}, output: "  ok    Go API\n          accepted: " + change + "\n            One is too few.\n"},
		"another problem too": {found: problems{change, "Lookup: removed"}, incompatible: true, output: "  FAIL  Go API\n          Lookup: removed\n"},
		"a longer message":    {found: problems{change + "0"}, incompatible: true, unused: true, output: "  FAIL  Go API\n          " + change + "0\n"},
		"no change any more":  {unused: true, output: "  ok    Go API\n"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			compare := func(context.Context, released.Tree, released.Tree) (problems, error) { return test.found, nil }
			var out strings.Builder
			err := runChecks(t.Context(), &out, []check{{"Go API", compare}}, []acceptedChange{{change, "One is too few."}}, released.Tree{}, released.Tree{})
			g.Expect(out.String()).To(HavePrefix(test.output))
			g.Expect(errors.Is(err, errIncompatible)).To(Equal(test.incompatible), "%v", err)
			g.Expect(errors.Is(err, errUnusedEntry)).To(Equal(test.unused), "%v", err)
			g.Expect(err != nil).To(Equal(test.incompatible || test.unused), "%v", err)
		})
	}
}

func TestEveryAcceptedChangeHasAReleaseAndAReason(t *testing.T) {
	g := NewWithT(t)
	for commit, changes := range acceptedChanges {
		g.Expect(released.Commits).To(ContainElement(commit))
		for _, change := range changes {
			g.Expect(change.reason).NotTo(BeEmpty(), change.problem)
		}
	}
}
