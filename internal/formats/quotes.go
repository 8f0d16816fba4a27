package formats

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	quotedCell = regexp.MustCompile(`^ *"((?:[^"]|"")*)" *`)
	// The quotes of such a cell come in pairs, so no separator lies between two of them.
	quotedWords = regexp.MustCompile(`^ *("[^"]*[^" ]"[^"]*("[^"]*"[^"]*)*|"([^"]*"[^"]*")*[^"]*" *)$`)
)

// splitLine splits one line. A cell that is not wholly in quotes is kept as it
// is written. It returns false if a quote leaves in doubt where a cell ends.
func splitLine(line string, separator rune) (cells []string, ok bool) {
	for more := true; more; {
		var cell string
		if quoted := quotedCell.FindStringSubmatch(line); quoted != nil {
			if after, rest, found := strings.Cut(line[len(quoted[0]):], string(separator)); trim(after) == "" {
				cells, line, more = append(cells, strings.ReplaceAll(quoted[1], `""`, `"`)), rest, found
				continue
			}
		}
		cell, line, more = strings.Cut(line, string(separator))
		if strings.HasPrefix(trim(cell), `"`) && !quotedWords.MatchString(cell) {
			return nil, false
		}
		cells = append(cells, cell)
	}
	return trimCells(cells), true
}

// checkLineBreaks reports the cells of a row that two stray quotes may have made
// of several rows: as an error if they hold a target between separators.
func (r *reading) checkLineBreaks(line int, cells []string, separator rune) error {
	isTarget := func(text string) bool { return startsWithURL(text) || plainlyRelative(trim(text)) }
	for column, cell := range cells {
		breaks := strings.Count(cell, "\n")
		if breaks == 0 || json.Valid([]byte(cell)) {
			continue
		}
		var wide bool
		for number, text := range lines(cell) {
			parts := strings.Split(text, string(separator))
			if len(parts) > 1 && slices.ContainsFunc(parts, isTarget) {
				return fmt.Errorf("the quote that opens cell %d closes on line %d, and what lies between looks like rows: "+
					"put a cell that holds a quote in quotes and double that quote, or write the cell on one line", column+1, line+breaks)
			}
			wide = wide || number > 1 && len(parts) > max(column, 1)
		}
		if wide {
			r.note(line, "the quote that opens cell %d closes on line %d, so the lines between are one cell: if they are rows, remove the quotes", column+1, line+breaks)
		}
	}
	return nil
}
