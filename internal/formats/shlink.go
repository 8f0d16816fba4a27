package formats

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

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

func (r *reading) shlinkEntry(line int, value json.RawMessage) (e Entry, err error) {
	var link shlinkLink
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	if link.HasRedirectRules {
		return e, fmt.Errorf("link %.140q has redirect rules, which the file does not hold: set hasRedirectRules to false, and write them in spec.rules", link.ShortCode)
	}
	e.host = link.Domain
	spec := &e.Link.Spec
	*spec = v1.ShortLinkSpec{Code: codeOfPath(trim(link.ShortCode)), Target: trim(link.LongURL), Description: trim(link.Title), QueryPolicy: v1.QueryOverride}
	if link.ForwardQuery != nil && !*link.ForwardQuery {
		spec.QueryPolicy = v1.QueryDrop
	}
	if spec.StartTime, err = optionalTime("validSince", link.Meta.ValidSince, r.options.Zone); err != nil {
		return e, err
	}
	if spec.ExpirationTime, err = optionalTime("validUntil", link.Meta.ValidUntil, r.options.Zone); err != nil {
		return e, err
	}
	if link.Meta.MaxVisits != nil {
		r.disable(line, spec, "had a visit limit")
	}
	setTags(&e.Link, link.Tags)
	return e, nil
}

func optionalTime(field, text string, zone *time.Location) (*metav1.Time, error) {
	if text = trim(text); text == "" {
		return nil, nil
	}
	t, err := parseTime(text, zone)
	if err != nil {
		return nil, fmt.Errorf("%s %.60q %w", field, text, err)
	}
	return t, nil
}
