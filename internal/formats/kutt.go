package formats

import (
	"encoding/json"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// kuttLink is a link as Kutt's REST API lists it.
type kuttLink struct {
	Address, Target, Domain, Description string
	Banned, Password                     bool
	ExpireIn                             string `json:"expire_in"`
}

func (r *reading) kuttEntry(line int, value json.RawMessage) (e Entry, err error) {
	var link kuttLink
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	e.host = link.Domain
	spec := &e.Link.Spec
	*spec = v1.ShortLinkSpec{Code: trim(link.Address), Target: trim(link.Target), Description: trim(link.Description)}
	if spec.ExpirationTime, err = optionalTime("expire_in", link.ExpireIn, time.UTC); err != nil {
		return e, err
	}
	switch {
	case link.Banned:
		r.disable(line, spec, "was banned")
	case link.Password:
		r.disable(line, spec, "had a password")
	}
	return e, nil
}
