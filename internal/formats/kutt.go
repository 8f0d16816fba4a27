package formats

import (
	"encoding/json"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats/plaintext"
)

// Kutt is the list of links from Kutt's REST API.
const Kutt Format = "kutt"

type kuttReader struct{}

func (kuttReader) format() Format { return Kutt }

func (kuttReader) recognizes(f *file) bool {
	return f.jsonFormat() == Kutt
}

func (kuttReader) read(f *file, b *builder) error {
	return b.readJSON(f)
}

func (kuttReader) tool() string         { return "Kutt" }
func (kuttReader) linkFields() []string { return []string{"address"} }
func (kuttReader) listFields() []string { return []string{"data"} }

// kuttLink is a link as Kutt's REST API lists it.
type kuttLink struct {
	Address, Target, Domain, Description string
	Banned, Password                     bool
	ExpireIn                             string `json:"expire_in"`
}

func (kuttReader) readLink(b *builder, line int, value json.RawMessage) (e Entry, err error) {
	var link kuttLink
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	e.host = link.Domain
	spec := &e.Link.Spec
	*spec = v1.ShortLinkSpec{Code: plaintext.Trim(link.Address), Target: plaintext.Trim(link.Target), Description: plaintext.Trim(link.Description)}
	if spec.ExpirationTime, err = optionalTime("expire_in", link.ExpireIn, time.UTC); err != nil {
		return e, err
	}
	switch {
	case link.Banned:
		b.disable(line, spec, "was banned")
	case link.Password:
		b.disable(line, spec, "had a password")
	}
	return e, nil
}
