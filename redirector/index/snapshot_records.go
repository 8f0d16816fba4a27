package index

import (
	"slices"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// These are the records with exported fields, which is what encoding/gob writes. A field that is
// added to a record belongs here too, and the tests fail until it is.

// savedObject holds a LinkDomain or a LinkBlock as the API server would send it.
type savedObject struct{ JSON []byte }

type savedNamespace struct {
	Name   string
	Labels map[string]string
}

type savedLink struct {
	ID                           LinkID
	Route                        *route.Saved
	Description, Domain, Version string
	Granted, Declared, Retired   []string
	Listed, TooLarge             bool
	Bytes                        int32
}

type savedClaim struct {
	ID                            stats.Code
	Code, LinkName, Name, Version string
	Generated, IgnoreCase         bool
	Transfer                      *v1.Transfer
}

func (l *Link) save() *savedLink {
	saved := &savedLink{
		ID: l.ID, Description: l.Description, Domain: l.domain, Version: l.version,
		Granted: l.granted, Declared: l.declared, Retired: l.retired, Listed: l.listed, TooLarge: l.tooLarge, Bytes: l.bytes,
	}
	if l.Route != nil {
		saved.Route = l.Route.Save()
	}
	return saved
}

func (s *savedLink) restore() *Link {
	link := &Link{
		ID:          LinkID{Namespace: watch.Intern(s.ID.Namespace), Name: s.ID.Name},
		Description: s.Description, domain: watch.Intern(s.Domain), version: s.Version,
		granted: s.Granted, declared: s.Declared, retired: s.Retired, listed: s.Listed, tooLarge: s.TooLarge, bytes: s.Bytes,
	}
	if slices.Equal(link.granted, link.declared) {
		link.declared = link.granted // Keep one copy.
	}
	if s.Route != nil {
		link.Route = s.Route.Restore()
	}
	return link
}

// save runs without the index's lock, so it must not read the fields that attach sets.
func (c *Claim) save() *savedClaim {
	return &savedClaim{ID: c.id, Code: c.code, LinkName: c.linkName, Name: c.name, Version: c.version, Generated: c.generated, IgnoreCase: c.ignoreCase, Transfer: c.transfer}
}

func (s *savedClaim) restore() *Claim {
	return &Claim{
		id:   stats.Code{Domain: watch.Intern(s.ID.Domain), Namespace: watch.Intern(s.ID.Namespace), Key: s.ID.Key},
		code: s.Code, linkName: s.LinkName, name: s.Name, version: s.Version, generated: s.Generated, ignoreCase: s.IgnoreCase, transfer: s.Transfer,
	}
}
