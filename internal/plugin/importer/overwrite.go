package importer

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// keepCodes adds to a row's spec what replacing the current one must not lose: every
// retired code, and the aliases if the row has none. Its notes say what became of them.
func keepCodes(spec, current *v1.ShortLinkSpec, matching v1.CodeMatching) (notes []string, err error) {
	for _, c := range spec.DeclaredCodes() {
		if code.Contains(current.RetiredCodes, c, matching) {
			return nil, fmt.Errorf("has retired code %q, which this row would serve again: remove it from the row, or from the link's retiredCodes", c)
		}
	}
	without := func(codes, others []string) []string {
		return slices.DeleteFunc(slices.Clone(codes), func(c string) bool { return code.Contains(others, c, matching) })
	}
	if kept := without(current.RetiredCodes, spec.RetiredCodes); len(kept) > 0 {
		notes = append(notes, "keeps its retired codes, which the row lacks: "+strings.Join(kept, ", "))
	}
	spec.RetiredCodes = slices.Concat(current.RetiredCodes, without(spec.RetiredCodes, current.RetiredCodes))
	switch absent := without(current.Aliases, slices.Concat(spec.DeclaredCodes(), spec.RetiredCodes)); {
	case len(absent) == 0:
	case len(spec.Aliases) == 0:
		spec.Aliases = absent
		notes = append(notes, "keeps its aliases, since the row has none: "+strings.Join(absent, ", "))
	default:
		notes = append(notes, "loses the aliases that are not among the row's: "+strings.Join(absent, ", "))
	}
	return notes, nil
}
