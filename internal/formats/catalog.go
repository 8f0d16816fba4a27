// Package formats reads the files in which other tools keep links, and writes
// ours. It is pure: it asks no cluster, and opens no file.
//
// The invariant: every row of a file becomes part of a link, or is reported. A
// row that cannot carry over is a problem, and one that carries over with a
// difference that a visitor could see gets a note.
package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// The limits of one file.
const (
	MaxBytes = 32 << 20
	MaxRows  = 100_000
)

// TagsAnnotation keeps the tags that a link had in another tool.
const TagsAnnotation = "shortlink.dev/tags"

// Format is the tool that wrote a file.
type Format string

// The formats.
const (
	CSV        Format = "csv"
	URLs       Format = "urls"
	Netlify    Format = "netlify"
	Cloudflare Format = "cloudflare"
	Shlink     Format = "shlink"
	YOURLS     Format = "yourls"
	Bitly      Format = "bitly"
	Kutt       Format = "kutt"
	Dub        Format = "dub"
	Golink     Format = "golink"
)

// Formats returns the name of every format.
func Formats() []string {
	return []string{string(CSV), string(URLs), string(Netlify), string(Cloudflare), string(Shlink),
		string(YOURLS), string(Bitly), string(Kutt), string(Dub), string(Golink)}
}

// Options say what a file does not.
type Options struct {
	// Format is recognised from the content if it is empty.
	Format Format
	// BaseURL resolves relative targets.
	BaseURL string
	// Zone is that of times that give none. Without it they are problems.
	Zone *time.Location
	// Namespace and Domain are for the rows that name none.
	Namespace, Domain string
	// DomainFor names the LinkDomain for each host of the file's short URLs.
	DomainFor map[string]string
	// Domains are the cluster's, by name, or nil if they are not known.
	Domains map[string]*route.Domain
	// Name names the links whose rows do not. It is required.
	Name func(v1.ShortLinkSpec) string
}

// Entry is a link, and the line that it came from.
type Entry struct {
	Line int
	Link v1.ShortLink

	host    string // of its old short URL, if the file says
	sibling bool   // it is another short URL of the entry before it
}

// Remark is about one line, or about the whole file if Line is 0.
type Remark struct {
	Line    int
	Message string
}

// Catalog is all that a file came to.
type Catalog struct {
	Format  Format
	Entries []Entry
	// Problems are the rows that are not among the entries.
	Problems []Remark
	// Notes are what was assumed, changed or left out.
	Notes []Remark
}

// reading is a catalog in the making.
type reading struct {
	Catalog
	options Options
}

var errTooManyRows = fmt.Errorf("has more than %d rows: split it", MaxRows)

// Read reads a file. Its errors are about the whole file, and read on from its name.
func Read(file io.Reader, options Options) (*Catalog, error) {
	if options.Format != "" && !slices.Contains(Formats(), string(options.Format)) {
		return nil, fmt.Errorf("cannot be read as %q: give --format one of %s", options.Format, strings.Join(Formats(), ", "))
	}
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	r := &reading{Catalog: Catalog{Format: options.Format}, options: options}
	if err := r.parse(text); err != nil {
		return nil, err
	}
	if len(r.Entries)+len(r.Problems) == 0 {
		return nil, errors.New("holds no links: check that the export finished")
	}
	if err := r.assignDomains(); err != nil {
		return nil, err
	}
	r.judge()
	byLine := func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) }
	slices.SortStableFunc(r.Problems, byLine)
	slices.SortStableFunc(r.Notes, byLine)
	return &r.Catalog, nil
}

func (r *reading) parse(text string) error {
	start := strings.TrimSpace(text)
	switch f := r.Format; {
	case start == "":
		return nil
	case f == Netlify, f == Cloudflare:
		return r.readRedirects(text)
	case f == URLs:
		return r.readURLs(text)
	case f == Kutt, f == Golink, (f == "" || f == Shlink) && jsonStart.MatchString(start):
		return r.readJSON(text)
	}
	if head, found := findHeader(text); found {
		return r.readTable(text, head)
	}
	switch {
	case r.Format == "" && looksLikeRedirects(text):
		return r.readRedirects(text)
	case r.Format == "" && manifestStart.MatchString(text):
		return errors.New("holds manifests already: use kubectl apply -f")
	case r.Format == "", r.Format == YOURLS:
		return r.readList(text)
	}
	return errNoHeader
}

// add records a row: as a problem if err is set, and else as its entries.
func (r *reading) add(line int, err error, entries ...Entry) {
	if err != nil {
		r.Problems = append(r.Problems, Remark{Line: line, Message: err.Error()})
		return
	}
	for _, e := range entries {
		e.Line = line
		r.Entries = append(r.Entries, e)
	}
}

func (r *reading) note(line int, format string, args ...any) {
	r.Notes = append(r.Notes, Remark{Line: line, Message: fmt.Sprintf(format, args...)})
}

// disable keeps a link's code, but not its redirect, which something guarded at home.
func (r *reading) disable(line int, spec *v1.ShortLinkSpec, cause string) {
	spec.Disabled = true
	r.note(line, "the link %s, so it comes in disabled: remove spec.disabled to let everyone follow it", cause)
}
