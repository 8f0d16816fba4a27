package importer

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// preserveCodes copies into a row's spec the codes that overwriting the current spec must not lose:
// all retired codes, and the aliases if the row has none. It returns notes on which codes are kept
// and which are lost. It fails if the row would serve a retired code again. The notes and the error
// are worded to follow the link's name.
func preserveCodes(spec, current *v1.ShortLinkSpec, matching v1.CodeMatching) (notes []string, err error) {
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
