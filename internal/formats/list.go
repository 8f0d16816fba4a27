package formats

import (
	"fmt"
	"regexp"
	"strings"
)

var urlStart = regexp.MustCompile(`^["\s]*([a-zA-Z][a-zA-Z0-9+.-]*://|mailto:)`)

func startsWithURL(text string) bool { return urlStart.MatchString(text) }

// readList reads a file with no header: one URL a line, or YOURLS's url[,keyword[,title]].
// A URL may hold commas, so the two are told apart only if all lines agree.
func (r *reading) readList(text string) error {
	urls, split, first := 0, map[rune]int{}, map[rune]int{}
	for number, line := range statements(text) {
		if !startsWithURL(line) {
			continue
		}
		if urls++; urls > MaxRows {
			return errTooManyRows
		}
		for _, separator := range "\t,;" {
			if strings.ContainsRune(line, separator) {
				if split[separator]++; first[separator] == 0 {
					first[separator] = number
				}
			}
		}
	}
	separator := ','
	for _, other := range ";\t" {
		if split[other] > split[separator] || other == '\t' && split[other] > 0 {
			separator = other
		}
	}
	switch {
	case urls == 0 && r.Format == "":
		return errNoHeader
	case r.Format == "" && split[separator] == 0:
		return r.readURLs(text)
	case r.Format == "" && split[separator] < urls && separator != '\t':
		return fmt.Errorf("has a %q on line %d, which may belong to the URL or come before a code: give --format urls, or --format yourls", separator, first[separator])
	case r.Format == "":
		r.note(0, "there is no header, so rows are read as url%ckeyword%[1]ctitle: if each line is one URL, give --format urls", separator)
	}
	r.Format = YOURLS
	fields := []string{"target", "code", "description"}
	return r.eachRow(text, 0, separator, func(line int, cells []string) {
		if len(cells) > len(fields) {
			r.add(line, fmt.Errorf("the row has %d cells, not url, keyword and title: put quotes around a cell that holds %q", len(cells), separator))
			return
		}
		r.readRow(line, fields, cells)
	})
}

func (r *reading) readURLs(text string) error {
	r.Format = URLs
	for number, line := range statements(text) {
		if len(r.Entries)+len(r.Problems) == MaxRows {
			return errTooManyRows
		}
		if len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' { // as a spreadsheet saves it
			line = trim(strings.ReplaceAll(line[1:len(line)-1], `""`, `"`))
		}
		r.readRow(number, []string{"target"}, []string{line})
	}
	return nil
}
