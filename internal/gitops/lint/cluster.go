package lint

import (
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Cluster is what exists where the manifests will be applied. A manifest takes the place of the object of
// the same name.
type Cluster struct {
	Domains map[string]*route.Domain
	Claims  []v1.CodeClaim
	Blocks  []*v1.LinkBlock
	// NamespaceLabels is asked about the namespaces whose labels matter and that are not among the files.
	NamespaceLabels func(name string) (_ labels.Set, found bool, _ error)
}

func (c *catalog) addCluster(cluster *Cluster) error {
	for name, d := range cluster.Domains {
		if c.domains[name] == nil {
			c.domains[name] = &domain{Domain: d, known: true}
		}
	}
	for i := range cluster.Claims {
		if _, replaced := c.names["CodeClaim "+cluster.Claims[i].Name]; !replaced {
			c.addClaim(&cluster.Claims[i])
		}
	}
	for _, b := range cluster.Blocks {
		if c.blockObjects[b.Name] == nil {
			c.blockObjects[b.Name] = b
		}
	}
	asked := map[string]bool{}
	for _, l := range c.links {
		_, known := c.namespaces[l.namespace]
		if d := c.domains[l.spec.Domain]; known || asked[l.namespace] || d == nil || !d.SelectsNamespaces() {
			continue
		}
		asked[l.namespace] = true
		if set, found, err := cluster.NamespaceLabels(l.namespace); err != nil {
			return err
		} else if found {
			c.namespaces[l.namespace] = namespace{labels: set}
		}
	}
	return nil
}

// addClaim notes a claim that exists, unless its name does not match its code: such a claim grants nothing.
func (c *catalog) addClaim(object *v1.CodeClaim) {
	if code.Binding(object) {
		c.existing[object.Spec.Domain] = append(c.existing[object.Spec.Domain], &object.Spec)
	}
}

// recordExisting reserves each existing claim's code for its namespace. Which link there holds it does not
// matter, since a code passes freely between them, and the manifests may rename or delete its holder.
func (d *domain) recordExisting(claims []*v1.CodeClaimSpec) {
	d.generatedFor, d.owners = map[v1.LinkReference]bool{}, map[string]string{}
	if len(claims) > 0 && !d.known {
		d.Spec.CodeMatching = claims[0].CodeMatching
	}
	placeholders := map[string]*link{}
	for _, spec := range claims {
		owner := spec.Link.Namespace
		if placeholders[owner] == nil {
			placeholders[owner] = &link{namespace: owner}
		}
		d.recordClaim(spec.Code, claim{link: placeholders[owner], existing: true})
		d.owners[d.key(spec.Code)] = owner
		d.generatedFor[spec.Link] = d.generatedFor[spec.Link] || spec.Origin == v1.OriginGenerated
	}
}

// hasGranted reports whether a namespace has a code already. It then keeps it, whoever owns the codes above.
func (d *domain) hasGranted(c, namespace string) bool { return d.owners[d.key(c)] == namespace }
