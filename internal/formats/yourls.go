package formats

import (
	"fmt"

	"github.com/shortlink-operator/shortlink/internal/formats/table"
)

// YOURLS is a CSV file from YOURLS: a dump of its URL table, the file of its export plugin, or the
// file of its bulk import plugin, which has no header.
const YOURLS Format = "yourls"

type yourlsReader struct{}

func (yourlsReader) format() Format { return YOURLS }

func (yourlsReader) recognizes(f *file) bool {
	if f.hasColumns("source", "hits") || f.hasColumns("keyword", "timestamp") {
		// A file of Bitly or Dub could also have columns with these common names. If it has the columns
		// by which one of those two is recognized, it is not taken for YOURLS.
		return !bitlyReader{}.recognizes(f) && !dubReader{}.recognizes(f)
	}
	return f.syntax() == otherSyntax && f.urlLines().separated > 0
}

func (r yourlsReader) read(f *file, b *builder) error {
	if _, hasHeader := f.header(); hasHeader {
		return b.readTable(f, r)
	}
	return readYOURLSBulk(f, b, r.dialect())
}

func (yourlsReader) dialect() tableDialect {
	return tableDialect{columns: map[string]string{"source": "code"}, codeIsPath: true}
}

// readYOURLSBulk reads lines of url[,keyword[,title]]. A URL may itself hold a comma or a semicolon,
// so unless the user named the format, every line must have the separator. A tab needs no such
// proof, since no URL holds one.
func readYOURLSBulk(f *file, b *builder, dialect tableDialect) error {
	urls := f.urlLines()
	switch {
	case urls.count > MaxRows:
		return errTooManyRows
	case b.formatWasGiven():
	case urls.separated < urls.count && urls.separator != '\t':
		return fmt.Errorf("has a %q on line %d, which may belong to the URL or come before a code: give --format urls, or --format yourls", urls.separator, urls.firstSeparated)
	default:
		b.note(0, "there is no header, so rows are read as url%ckeyword%[1]ctitle: if each line is one URL, give --format urls", urls.separator)
	}
	fields := []string{"target", "code", "description"}
	return b.eachRow(f.text, 0, urls.separator, func(row table.Row) {
		if len(row.Cells) > len(fields) {
			b.add(row.Line, fmt.Errorf("the row has %d cells, not url, keyword and title: put quotes around a cell that holds %q", len(row.Cells), urls.separator))
			return
		}
		b.readRow(row, fields, dialect)
	})
}
