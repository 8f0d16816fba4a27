package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// place is where an object is written. It outlives the parsed document, which is far larger.
type place struct {
	manifest.Position
	object string
	lines  []fieldLine
}

type fieldLine struct {
	field string
	line  int
}

// at returns the position of a field, or else of the object.
func (p *place) at(field string) manifest.Position {
	for _, known := range p.lines {
		if known.field == field {
			return manifest.Position{File: p.File, Line: known.line}
		}
	}
	return p.Position
}

func (p *place) remember(o manifest.Object, field string) {
	p.lines = append(p.lines, fieldLine{field, manifest.Line(o.Node, field)})
}

func entry(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// admit judges an object as the API server would, and keeps it for the checks that need all of them.
func (c *catalog) admit(o manifest.Object) {
	if o.Kind == "Namespace" {
		c.addNamespace(o)
		return
	}
	at := place{Position: o.Position, object: strings.TrimSpace(o.Kind + " " + o.Name)}
	if o.Kind == "ShortLink" {
		o.Namespace = cmp.Or(o.Namespace, c.namespace)
		at.object = o.Kind + " " + o.Namespace + "/" + o.Name
	} else {
		o.Namespace = ""
	}
	c.report.Objects++
	if o.Doubt != nil {
		c.doubts[o.Doubt] = true
	}

	s := &shape{json: c.buffer[:0]}
	c.decode(s, o, at)
	c.buffer = s.json
	for _, f := range s.faults {
		c.add(Error, manifest.Position{File: o.File, Line: manifest.Line(o.Node, f.field)}, at.object, ReasonSchema, f.field+": "+f.message)
	}
}

func (c *catalog) decode(s *shape, o manifest.Object, at place) {
	if o.Kind == "" {
		s.refuse("kind", "is missing: write ShortLink, LinkDomain or CodeClaim, and start any comment above it with #")
		return
	}
	s.require(manifest.Text(o.Node, "apiVersion") == c.apiVersion, "apiVersion", "must be "+c.apiVersion)
	s.require(c.schemas[o.Kind] != nil, "kind", "must be ShortLink, LinkDomain or CodeClaim")
	if s.faults != nil {
		return
	}
	s.check("", o.Node, c.schemas[o.Kind])
	s.require(len(s.json) <= maxObjectBytes, "metadata", "the object is larger than the 1.5 MiB that a cluster stores: shorten it")
	if s.faults != nil {
		return
	}
	switch o.Kind {
	case "ShortLink":
		var object v1.ShortLink
		if s.decoded(o, json.Unmarshal(s.json, &object), &object.ObjectMeta) {
			s.linkRules(&object.Spec)
		}
		if s.faults == nil && c.isFirst(at) {
			c.addLink(o, at, &object.Spec)
		}
	case "LinkDomain":
		var object v1.LinkDomain
		if s.decoded(o, json.Unmarshal(s.json, &object), &object.ObjectMeta) {
			s.domainRules(&object)
		}
		if s.faults == nil && c.isFirst(at) {
			for _, entry := range manifest.Fields(manifest.Lookup(o.Node, "spec").Value) {
				at.remember(o, "spec."+entry.Key.Value)
			}
			c.domains[o.Name] = &domain{Domain: route.NewDomain(&object), place: at, known: true}
		}
	case "CodeClaim":
		var object v1.CodeClaim
		if s.decoded(o, json.Unmarshal(s.json, &object), &object.ObjectMeta) {
			s.claimRules(&object)
		}
		if s.faults == nil {
			c.isFirst(at)
		}
	}
}

// decoded checks the metadata of an object under the name that it is applied with.
func (s *shape) decoded(o manifest.Object, err error, meta *metav1.ObjectMeta) bool {
	if err != nil {
		s.refuse("spec", "cannot be decoded: %v", err)
		return false
	}
	meta.Name, meta.Namespace = o.Name, o.Namespace
	for _, invalid := range validation.ValidateObjectMeta(meta, o.Kind == "ShortLink", validation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		s.refuse(invalid.Field, "%.600s", invalid.ErrorBody())
	}
	return true
}

// isFirst reports an object whose name was seen before.
func (c *catalog) isFirst(at place) bool {
	first, seen := c.names[at.object]
	if !seen {
		c.names[at.object] = at.Position
		return true
	}
	c.add(Error, at.Position, at.object, ReasonDuplicateName,
		fmt.Sprintf("the same object is at %s, and one would overwrite the other: rename one, or lint each cluster's files by themselves", first))
	return false
}

func (c *catalog) addNamespace(o manifest.Object) {
	labels := map[string]string{"kubernetes.io/metadata.name": o.Name}
	for _, label := range manifest.Fields(manifest.Lookup(o.Node, "metadata", "labels").Value) {
		labels[label.Key.Value] = label.Value.Value
	}
	c.namespaces[o.Name] = labels
}

func (c *catalog) addLink(o manifest.Object, at place, spec *v1.ShortLinkSpec) {
	l := &link{place: at, namespace: o.Namespace, spec: *spec}
	l.remember(o, "spec.target")
	for _, optional := range []struct{ field, value string }{
		{"spec.code", spec.Code}, {"spec.subpathTarget", spec.SubpathTarget}, {"spec.fallbackTarget", spec.FallbackTarget},
	} {
		if optional.value != "" {
			l.remember(o, optional.field)
		}
	}
	for i := range spec.Aliases {
		l.remember(o, entry("spec.aliases", i))
	}
	for i := range spec.RetiredCodes {
		l.remember(o, entry("spec.retiredCodes", i))
	}
	for i := range spec.Rules {
		l.remember(o, entry("spec.rules", i)+".target")
	}
	for i := range spec.Variants {
		l.remember(o, entry("spec.variants", i)+".target")
	}
	c.links = append(c.links, l)
}
