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
}

// Claim is what the redirector keeps of a CodeClaim.
type Claim struct {
	// link is set by Index.attach while the link that the claim names owns the code. route and
	// declared are then copied from it, which saves a redirect two misses of the processor's cache.
	link     *Link
	route    route.Route
	declared []string
	code     string

	id                    stats.Code // Its Key is empty if the claim has the wrong name: see code.Binding.
	linkName              string
	generated, ignoreCase bool

	name    string
	version string
}

// Compact is an informer transform that turns links and claims into records.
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
	checked, _ := route.New(&link.Spec) // It is the controller that reports an invalid spec.
	granted, declared := link.Status.Codes(), link.Spec.DeclaredCodes()
	if slices.Equal(granted, declared) {
		declared = granted // Keep one copy.
	}
	return &Link{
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
}

func (l *Link) forResolve() resolve.Link {
	return resolve.Link{ID: l.ID, Domain: l.domain, Granted: l.granted, Declared: l.declared, Retired: l.retired, Route: l.Route}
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
	}
	if code.Binding(claim) {
		record.id.Key = code.Key(spec.Code, spec.CodeMatching)
	}
	return record
}

func (c *Claim) forResolve() resolve.Claim {
	claim := resolve.Claim{Domain: c.id.Domain, Code: c.code, Matching: v1.MatchExact, Holder: c.holder()}
	if c.generated {
		claim.Origin = v1.OriginGenerated // The rules tell no other origins apart.
	}
	if c.ignoreCase {
		claim.Matching = v1.MatchIgnoreCase
	}
	return claim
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
