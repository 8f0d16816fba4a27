package formats

import (
	"encoding/json"
	"fmt"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats/plaintext"
)

// Shlink is the list of short URLs from Shlink's REST API, or the CSV export of its web client.
const Shlink Format = "shlink"

type shlinkReader struct{}

func (shlinkReader) format() Format { return Shlink }

func (shlinkReader) recognizes(f *file) bool {
	return f.jsonFormat() == Shlink || f.hasColumns("shortcode", "shorturl", "longurl")
}

func (r shlinkReader) read(f *file, b *builder) error {
	if startsLikeJSON(f.text) {
		return b.readJSON(f)
	}
	return b.readTable(f, r)
}

func (shlinkReader) dialect() tableDialect {
	// In Shlink, a visitor's query parameters replace those of the target.
	return tableDialect{columns: map[string]string{"domain": "host"}, codeIsPath: true, queryPolicy: v1.QueryOverride}
}

func (shlinkReader) tool() string         { return "Shlink" }
func (shlinkReader) linkFields() []string { return []string{"shortCode", "longUrl"} }
func (shlinkReader) listFields() []string { return []string{"shortUrls", "data"} }

// shlinkLink is a short URL as Shlink's REST API lists it.
type shlinkLink struct {
	ShortCode, LongURL, Domain, Title string
	Tags                              []string
	ForwardQuery                      *bool
	HasRedirectRules                  bool
	Meta                              struct {
		ValidSince, ValidUntil string
		MaxVisits              *int
	}
}

func (shlinkReader) readLink(b *builder, line int, value json.RawMessage) (e Entry, err error) {
	var link shlinkLink
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	if link.HasRedirectRules {
		return e, fmt.Errorf("link %.140q has redirect rules, which the file does not hold: set hasRedirectRules to false, and write them in spec.rules", link.ShortCode)
	}
	e.host = link.Domain
	spec := &e.Link.Spec
	*spec = v1.ShortLinkSpec{Code: codeOfPath(plaintext.Trim(link.ShortCode)), Target: plaintext.Trim(link.LongURL), Description: plaintext.Trim(link.Title), QueryPolicy: v1.QueryOverride}
	if link.ForwardQuery != nil && !*link.ForwardQuery {
		spec.QueryPolicy = v1.QueryDrop
	}
	if spec.StartTime, err = optionalTime("validSince", link.Meta.ValidSince, b.options.Zone); err != nil {
		return e, err
	}
	if spec.ExpirationTime, err = optionalTime("validUntil", link.Meta.ValidUntil, b.options.Zone); err != nil {
		return e, err
	}
	if link.Meta.MaxVisits != nil {
		b.disable(line, spec, "had a visit limit")
	}
	b.setTags(line, &e.Link, link.Tags)
	return e, nil
}
