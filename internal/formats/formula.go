package formats

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// A spreadsheet that splits at another separator than ours finds cells within cells.
	innerFormula = regexp.MustCompile(`[;\t\n][\s"]*[=+@-]`)
	// Characters that start a formula, and the apostrophe that keeps one from running.
	formulaStart = regexp.MustCompile(`^[=+@＝＋＠－'-]`)
)

// guardCell keeps a spreadsheet from running a cell, and import from trimming it
// or taking its lines for rows. unguardCell undoes it exactly.
func guardCell(text string) string {
	switch {
	case text != trim(text), strings.ContainsAny(text, "\r\x00\x1a"), innerFormula.MatchString(text),
		strings.Contains(text, "\n") && strings.ContainsAny(text, ",;\t|"):
		return "'" + strings.ReplaceAll(strconv.Quote(text), ";", `\x3b`)
	case formulaStart.MatchString(text):
		return "'" + text
	}
	return text
}

// unguardCell also reads Dub's cells, which gain the same apostrophe.
func unguardCell(cell string) string {
	rest, guarded := strings.CutPrefix(cell, "'")
	if guarded && formulaStart.MatchString(rest) {
		return rest
	}
	if guarded && strings.HasPrefix(rest, `"`) {
		if text, err := strconv.Unquote(rest); err == nil {
			return text
		}
	}
	return cell
}
