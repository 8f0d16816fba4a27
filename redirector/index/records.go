package index

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// The informers keep these records in place of the objects, and the index
// points at the same ones, so a link is in memory once and without its metadata.

// LinkID names a link.
type LinkID = v1.LinkReference

// Link is what the redirector keeps of a ShortLink. It never changes.
type Link struct {
	ID LinkID
	// Route is nil if the spec is refused.
	Route       *route.Route
	Description string

	domain  string
	version string
	// served are the codes in the status.
	served, declared, retired []string
	listed                    bool
}

// Claim is what the redirector keeps of a CodeClaim.
type Claim struct {
	// link is set by the index while the link that the claim names lists its code.
	// route and declared are then copies of its own, which spare a redirect two cache misses.
	link     *Link
	route    route.Route
	declared []string
	code     string

	id                    stats.Code // its Key is empty if the claim is not binding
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
	checked, _ := route.New(&link.Spec) // the controller reports a refusal
	served, declared := link.Status.Codes(), link.Spec.DeclaredCodes()
	if slices.Equal(served, declared) {
		declared = served
	}
	return &Link{
		ID:          LinkID{Namespace: watch.Intern(link.Namespace), Name: link.Name},
		Route:       checked,
		Description: link.Spec.Description,
		domain:      watch.Intern(link.Spec.Domain),
		version:     link.ResourceVersion,
		served:      served,
		declared:    declared,
		listed:      link.Spec.Listed,
		retired:     link.Spec.RetiredCodes,
	}
}

// mainTarget returns spec.target, which a route yields first.
func (l *Link) mainTarget() (location string) {
	for _, url := range l.Route.Targets() {
		location = url.Location
		break
	}
	return location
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
