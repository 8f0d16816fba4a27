package formats

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// headerSearch is how many lines, not counting blank ones, may come before a header.
const headerSearch = 50

var errNoHeader = fmt.Errorf("has no header in its first %d lines: name the column of URLs target, url or destination, or give --format", headerSearch)

// header is the row that names a table's columns.
type header struct {
	line      int
	separator rune
	names     []string
}

// findHeader returns the row, of those above the first link, that names a
// target and the most other columns, under whichever separator makes it so.
func findHeader(text string) (best header, found bool) {
	most, seen := 0, 0
	for number, line := range lines(text) {
		if seen++; seen > headerSearch || found && strings.Contains(line, "://") {
			break
		}
		for _, separator := range ",;\t|" {
			names, _ := splitLine(line, separator)
			known, hasTarget := 0, false
			for _, name := range names {
				if field := fieldOf(name, CSV); field != "" {
					known++
					hasTarget = hasTarget || field == "target"
				}
			}
			// A row of links may hold a code such as "url".
			if hasTarget && known > most && !slices.ContainsFunc(names, startsWithURL) {
				best, most, found = header{line: number, separator: separator, names: names}, known, true
			}
		}
	}
	return best, found
}

// trimCells removes padding, and the empty cells at the end.
func trimCells(cells []string) []string {
	for i := range cells {
		cells[i] = trim(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// eachRow calls visit for the rows below a line that are not empty.
func (r *reading) eachRow(text string, below int, separator rune, visit func(line int, cells []string)) error {
	for range below {
		_, text, _ = strings.Cut(text, "\n")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for rows := 0; ; {
		start := reader.InputOffset()
		cells, err := reader.Read()
		raw := strings.Trim(text[start:reader.InputOffset()], "\n")
		var line int
		switch fault, malformed := errors.AsType[*csv.ParseError](err); {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			line, _ = reader.FieldPos(0)
		case !malformed:
			return err
		default:
			// Leniency ends with the line, or one open quote would swallow the rows below.
			var ok bool
			if cells, ok = splitLine(raw, separator); !ok || fault.StartLine != fault.Line {
				return fmt.Errorf("has a quote on line %d that is not closed where its cell ends: close it, and double any quote inside", below+fault.StartLine)
			}
			line = fault.Line
		}
		if cells = trimCells(cells); len(cells) == 0 {
			continue
		}
		if rows++; rows > MaxRows {
			return errTooManyRows
		}
		if err := r.checkLineBreaks(below+line, cells, separator); err != nil {
			r.add(below+line, err)
			continue
		}
		visit(below+line, cells)
	}
}

func (r *reading) readTable(text string, head header) error {
	r.Format = cmp.Or(r.Format, toolOf(head.names))
	fields := make([]string, len(head.names))
	var unread []string
	for i, name := range head.names {
		field := fieldOf(name, r.Format)
		if other := slices.Index(fields, field); field != "" && other >= 0 {
			return fmt.Errorf("has two columns for %s on line %d, %q and %q: remove or rename one", field, head.line, head.names[other], name)
		}
		if fields[i] = field; field == "" && guardName.MatchString(fold(name)) {
			r.note(head.line, "column %.40q is not read, so links that it closed come in enabled: if it closed any, name it password, active, disabled or expires", name)
		} else if field == "" && name != "" {
			unread = append(unread, fmt.Sprintf("%.40q", name))
		}
	}
	for number, line := range lines(text) {
		if number >= head.line {
			break
		}
		if strings.Trim(line, ",;|\t\" ") != "" {
			r.note(number, "%.60q is above the header, and is not read", line)
		}
	}
	if len(unread) > 0 {
		r.note(head.line, "these columns have no place in a link, and are not read: %s", strings.Join(unread, ", "))
	}
	if !slices.ContainsFunc(fields, func(f string) bool { return f == "code" || f == "shortURL" || f == "customURL" }) {
		r.note(head.line, "no column holds codes, so they will be generated: if one does, name it code")
	}
	unnamed := map[int]bool{}
	return r.eachRow(text, head.line, head.separator, func(line int, cells []string) {
		switch {
		case slices.Equal(cells, head.names): // exports joined end to end
			return
		case len(cells) > len(fields):
			r.add(line, fmt.Errorf("the row has %d cells, and the header %d: put quotes around a cell that holds %q, or name the column", len(cells), len(fields), head.separator))
			return
		}
		for i, cell := range cells {
			if cell != "" && head.names[i] == "" && !unnamed[i] {
				unnamed[i] = true
				r.note(head.line, "column %d has no name, and is not read", i+1)
			}
		}
		r.readRow(line, fields, cells)
	})
}
