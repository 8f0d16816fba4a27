package index

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// The informers store these records instead of the API objects, and the index points at the same
// records. So each link is in memory only once, and without its metadata.

// LinkID names a link.
type LinkID = v1.LinkReference

// Link is what the redirector keeps of a ShortLink. It is not changed once it is made.
type Link struct {
	ID LinkID
	// Route is nil if the spec is invalid.
	Route       *route.Route
	Description string

	domain  string
	version string
	// granted are the codes in the status, and declared and retired are those in the spec.
	granted, declared, retired []string
	listed                     bool
	// tooLarge marks the stub of a link that was evicted for lack of memory. Its Route is nil.
	tooLarge bool
	// bytes is the memory that the link takes while it is in the index.
	bytes int32
}

// Claim is what the redirector keeps of a CodeClaim.
type Claim struct {
	// link is set while the link that the claim names has the code in its status. route is then a copy of
	// the link's, which saves a redirect two misses of the processor's cache.
	link     *Link
	standing cachedStanding
	route    route.Route
	code     string

	id                    stats.Code // Its Key is empty if the claim has the wrong name: see code.Binding.
	linkName              string
	generated, ignoreCase bool
	transfer              *v1.Transfer

	name    string
	version string
}

// Compact is an informer transform that turns links and claims into records, for a caller that feeds an
// Index itself. Unlike a Follower, it puts no limit on memory.
func Compact(object any) (any, error) {
	switch object := object.(type) {
	case *v1.ShortLink:
		return NewLink(object), nil
	case *v1.CodeClaim:
		return NewClaim(object), nil
	case metav1.Object:
		object.SetManagedFields(nil)
		object.SetAnnotations(nil)
	}
	return object, nil
}

// NewLink returns a link's record.
func NewLink(link *v1.ShortLink) *Link {
	link.Spec.QueryPolicy = watch.Intern(link.Spec.QueryPolicy)
	checked, _ := route.Of(link) // It is the controller that reports an invalid spec.
	if checked != nil {
		for _, url := range checked.Targets() {
			*url = url.Clone()
		}
	}
	granted, declared := link.Status.Codes(), link.Spec.DeclaredCodes()
	if slices.Equal(granted, declared) {
		declared = granted // Keep one copy.
	}
	record := &Link{
		ID:          LinkID{Namespace: watch.Intern(link.Namespace), Name: link.Name},
		Route:       checked,
		Description: link.Spec.Description,
		domain:      watch.Intern(link.Spec.Domain),
		version:     link.ResourceVersion,
		granted:     granted,
		declared:    declared,
		listed:      link.Spec.Listed,
		retired:     link.Spec.RetiredCodes,
	}
	record.measure()
	return record
}

// stub returns what remains of a link while it is evicted, which is never large. Its claims lead to it by name,
// so it needs no codes. It keeps the retired ones if they fit, so that they answer 410 and not 503.
func (l *Link) stub() *Link {
	stub := &Link{ID: l.ID, domain: l.domain, version: l.version, retired: l.retired, tooLarge: true}
	if stub.measure(); stub.isLarge() {
		stub.retired = nil
		stub.measure()
	}
	return stub
}

// linkKeys are the lookup keys of a link's codes, under both kinds of matching.
type linkKeys struct{ granted, retired []codeKey }

// keys returns no keys for a nil link.
func (l *Link) keys() linkKeys {
	if l == nil {
		return linkKeys{}
	}
	return linkKeys{granted: l.keysOf(l.granted), retired: l.keysOf(l.retired)}
}

func (l *Link) keysOf(codes []string) []codeKey {
	keys := make([]codeKey, 0, 2*len(codes))
	for _, c := range codes {
		for _, matching := range []v1.CodeMatching{v1.MatchExact, v1.MatchIgnoreCase} {
			keys = append(keys, codeKey{l.domain, matching, code.Key(c, matching)})
		}
	}
	return keys
}

func (l *Link) forResolve() resolve.Link {
	return resolve.Link{ID: l.ID, Domain: l.domain, Granted: l.granted, Declared: l.declared, Retired: l.retired, Route: l.Route, TooLarge: l.tooLarge}
}

// NewClaim returns a claim's record.
func NewClaim(claim *v1.CodeClaim) *Claim {
	spec := &claim.Spec
	record := &Claim{
		name:       claim.Name,
		version:    claim.ResourceVersion,
		id:         stats.Code{Domain: watch.Intern(spec.Domain), Namespace: watch.Intern(spec.Link.Namespace)},
		code:       spec.Code,
		linkName:   spec.Link.Name,
		generated:  spec.Origin == v1.OriginGenerated,
		ignoreCase: spec.CodeMatching == v1.MatchIgnoreCase,
		transfer:   spec.Transfer,
	}
	if code.Binding(claim) {
		record.id.Key = code.Key(spec.Code, spec.CodeMatching)
	}
	return record
}

func (c *Claim) forResolve() resolve.Claim {
	claim := resolve.ClaimOf(&v1.CodeClaimSpec{Domain: c.id.Domain, Code: c.code, CodeMatching: c.matching(), Link: c.holder(), Transfer: c.transfer})
	if c.generated {
		claim.Origin = v1.OriginGenerated // The rules tell no other origins apart.
	}
	return claim
}

func (c *Claim) matching() v1.CodeMatching {
	if c.ignoreCase {
		return v1.MatchIgnoreCase
	}
	return v1.MatchExact
}

// attach points the claim at a record of its link, or at none. The caller holds the index's lock for writing.
func (c *Claim) attach(link *Link) {
	c.link, c.route = link, route.Route{}
	if link != nil && link.Route != nil {
		c.route = *link.Route
	}
	c.standing.forget()
}

// holder returns the link that the claim names.
func (c *Claim) holder() LinkID { return LinkID{Namespace: c.id.Namespace, Name: c.linkName} }

// GetObjectMeta lets an informer store the record.
func (l *Link) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: l.ID.Namespace, Name: l.ID.Name, ResourceVersion: l.version}
}

// GetObjectMeta lets an informer store the record.
func (c *Claim) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Name: c.name, ResourceVersion: c.version}
}
