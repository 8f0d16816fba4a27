package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

type link struct {
	place
	namespace string
	spec      v1.ShortLinkSpec
	// route is nil if the link is refused as a whole.
	route *route.Route
}

type domain struct {
	*route.Domain
	place
	// known is false for a domain that is not among the files, whose policy cannot be checked.
	known bool
	// claims are by lookup key.
	claims map[string]claim
	// used counts the claims of each namespace.
	used map[string]int
	// unlabelled holds the namespaces that were reported as not among the files.
	unlabelled map[string]bool
}

// claim is what the controller would record of a code if the links were applied in order.
type claim struct {
	link  *link
	field string
	// declared is false for a retired code or a first segment, which the namespace keeps for any of its links.
	declared bool
}

func (d *domain) key(c string) string { return code.Key(c, d.Spec.CodeMatching) }

// refuse reports a refusal at the field that its message starts with.
func (c *catalog) refuse(at *place, refusal *route.Refusal) {
	field, _, _ := strings.Cut(refusal.Message, " ")
	c.add(Error, at.at(strings.TrimSuffix(field, ":")), at.object, refusal.Reason, refusal.Message)
}

// judgeDomains returns the domain of each host.
func (c *catalog) judgeDomains() map[string]*route.Domain {
	var all []*route.Domain
	for _, name := range slices.Sorted(maps.Keys(c.domains)) {
		all = append(all, c.domains[name].Domain)
	}
	hosts := route.AssignHosts(all)
	for _, d := range all {
		if refusal := cmp.Or(d.Invalid, d.CheckHosts(hosts)); refusal != nil {
			c.refuse(&c.domains[d.Name].place, refusal)
		}
	}
	return hosts
}

func (c *catalog) domainOf(l *link) *domain {
	name := l.spec.Domain
	d := c.domains[name]
	if d == nil {
		c.add(Warning, l.Position, l.object, ReasonNotChecked, fmt.Sprintf(
			"no valid LinkDomain %q is among the files, so its policy and redirect cycles are not checked for any link: add its manifest to the paths", name))
		d = &domain{Domain: route.NewDomain(&v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.LinkDomainSpec{CodeMatching: v1.MatchExact}})}
		c.domains[name] = d
	}
	if d.claims == nil {
		d.claims, d.used, d.unlabelled = map[string]claim{}, map[string]int{}, map[string]bool{}
	}
	return d
}

// judgeLink goes on after a refusal, where the controller stops, so that one run shows all there is to mend.
func (c *catalog) judgeLink(l *link) {
	d := c.domainOf(l)
	c.judgeNamespace(l, d)
	checked, refusal := route.New(&l.spec)
	if refusal == nil && d.known {
		refusal = d.Admit(checked, l.spec.DeclaredCodes())
	}
	if refusal != nil {
		c.refuse(&l.place, refusal)
	} else {
		l.route = checked
	}

	before := d.used[l.namespace]
	for i, retired := range l.spec.RetiredCodes {
		c.ask(l, d, entry("spec.retiredCodes", i), retired, d.AdmitRetired(retired), false)
	}
	if l.spec.Code != "" {
		c.ask(l, d, "spec.code", l.spec.Code, d.AdmitDeclared(&l.spec, l.spec.Code), true)
	} else if refusal := d.RequireCode(&l.spec); refusal != nil {
		c.refuse(&l.place, refusal)
	} else {
		d.used[l.namespace]++
		c.add(Warning, l.Position, l.object, ReasonUnpinned,
			"its code is generated, so a rebuilt cluster would give it another: set spec.code, or apply it and run kubectl shortlink pin")
	}
	for i, alias := range l.spec.Aliases {
		c.ask(l, d, entry("spec.aliases", i), alias, d.AdmitDeclared(&l.spec, alias), true)
	}
	if limit, used := int(d.Spec.MaxCodesPerNamespace), d.used[l.namespace]; d.known && used > limit && used > before {
		c.add(Error, l.Position, l.object, v1.ReasonCodeLimitReached, fmt.Sprintf(
			"its namespace needs more than the %d codes that domain %q allows it: remove some, or ask an administrator to raise maxCodesPerNamespace", limit, d.Name))
	}
}

func (c *catalog) judgeNamespace(l *link, d *domain) {
	if !d.SelectsNamespaces() {
		return
	}
	if labels, known := c.namespaces[l.namespace]; known {
		if refusal := d.AdmitNamespace(labels); refusal != nil {
			c.refuse(&l.place, refusal)
		}
	} else if !d.unlabelled[l.namespace] {
		d.unlabelled[l.namespace] = true
		c.add(Warning, l.Position, l.object, ReasonNotChecked, fmt.Sprintf(
			"Namespace %q is not among the files, so the namespaceSelector of domain %q is not checked: add its manifest to the paths", l.namespace, d.Name))
	}
}

// ask claims a code. It reports what the controller would refuse in either order of applying.
func (c *catalog) ask(l *link, d *domain, field, wanted string, refusal *route.Refusal, declared bool) {
	if refusal != nil {
		c.add(Error, l.at(field), l.object, refusal.Reason, refusal.Message)
		return
	}
	mine := claim{link: l, field: field, declared: declared}
	if segment, nested := code.FirstSegment(wanted); nested {
		other := d.take(segment, claim{link: l, field: field})
		if other.link.namespace != l.namespace && !d.IsSharedPrefix(segment) {
			// An unknown domain may share the prefix.
			severity := map[bool]Severity{true: Error, false: Warning}[d.known]
			c.taken(severity, mine, other, fmt.Sprintf("code %q is under %q, which", wanted, segment), "choose a code outside it, or add it to the domain's sharedPrefixes")
			if d.known {
				return
			}
		}
	}
	other := d.take(wanted, mine)
	if other.link.namespace != l.namespace && (declared || other.declared) || other.link != l && declared && other.declared {
		c.taken(Error, mine, other, fmt.Sprintf("code %q", wanted), "choose another code")
	}
}

// take records a claim unless the code is held, and returns the one that stands.
func (d *domain) take(c string, wanted claim) claim {
	held, exists := d.claims[d.key(c)]
	if !exists {
		d.used[wanted.link.namespace]++
	} else if held.declared || !wanted.declared || held.link.namespace != wanted.link.namespace {
		return held
	}
	d.claims[d.key(c)] = wanted
	return wanted
}

func (c *catalog) taken(severity Severity, loser, holder claim, subject, wayOut string) {
	c.add(severity, loser.link.at(loser.field), loser.link.object, v1.ReasonCodeTaken,
		fmt.Sprintf("%s is also asked for by %s at %s: %s", subject, holder.link.object, holder.link.at(holder.field), wayOut))
}

// judgeNesting finds, under a shared prefix, a code below one of another namespace's.
func (c *catalog) judgeNesting(l *link) {
	d := c.domains[l.spec.Domain]
	for _, wanted := range l.spec.DeclaredCodes() {
		mine := d.claims[d.key(wanted)]
		if mine.link != l {
			continue
		}
		for ancestor := range code.Ancestors(wanted) {
			if other := d.claims[d.key(ancestor)]; strings.Contains(ancestor, "/") && other.link != nil && other.link.namespace != l.namespace {
				c.taken(Error, mine, other, fmt.Sprintf("code %q is under %q, which", wanted, ancestor), "choose a code outside it")
				break
			}
		}
	}
}
