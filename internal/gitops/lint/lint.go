// Package lint says, with no cluster, what the API server and the controller
// would refuse in a catalog. The schema is the shipped one, and the controller's
// verdicts come from package route.
package lint

import (
	"cmp"
	"context"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// Severity says whether a finding fails the check.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// The reasons that only lint gives. All others are those of a Ready condition.
const (
	ReasonUnreadable    = "Unreadable"
	ReasonSchema        = "Schema"
	ReasonDuplicateName = "DuplicateName"
	ReasonRedirectCycle = "RedirectCycle"
	ReasonUnpinned      = "Unpinned"
	ReasonNotChecked    = "NotChecked"
)

// Finding is one thing to mend.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	Object   string   `json:"object,omitempty"`
	Message  string   `json:"message"`
}

// Report is the findings by file and line.
type Report struct {
	Objects  int       `json:"objects"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
}

// catalog is all that one cluster would be given.
type catalog struct {
	schemas    map[string]*schema
	apiVersion string
	// namespace is that of a link that names none.
	namespace string
	buffer    []byte

	names      map[string]manifest.Position
	namespaces map[string]labels.Set
	domains    map[string]*domain
	links      []*link
	doubts     map[*manifest.Problem]bool
	report     Report
}

// Run judges the manifests at paths as one cluster's. A link that names no namespace is in the one given.
func Run(ctx context.Context, paths []string, stdin io.Reader, namespace string) (Report, error) {
	schemas, err := shippedSchemas()
	if err != nil {
		return Report{}, err
	}
	c := &catalog{
		schemas: schemas, apiVersion: v1.GroupVersion.String(), namespace: namespace,
		names: map[string]manifest.Position{}, namespaces: map[string]labels.Set{}, domains: map[string]*domain{},
		doubts: map[*manifest.Problem]bool{}, report: Report{Findings: []Finding{}},
	}
	outcome, err := manifest.Walk(ctx, paths, stdin, func(_ *manifest.File, o manifest.Object) { c.admit(o) })
	if err != nil {
		return Report{}, err
	}
	for _, problem := range outcome.Problems {
		c.add(Error, problem.Position, "", ReasonUnreadable, problem.Message)
	}
	for _, note := range outcome.Notes {
		c.add(Warning, note.Position, "", ReasonNotChecked, note.Message)
		delete(c.doubts, note)
	}
	for doubt := range c.doubts {
		c.add(Warning, doubt.Position, "", ReasonNotChecked, doubt.Message+": check the result with kubectl kustomize DIRECTORY | kubectl shortlink lint -")
	}
	hosts := c.judgeDomains()
	for _, l := range c.links {
		c.judgeLink(l)
	}
	for _, l := range c.links {
		c.judgeNesting(l)
	}
	c.findCycles(hosts)
	slices.SortStableFunc(c.report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return c.report, nil
}

func (c *catalog) add(severity Severity, at manifest.Position, object, reason, message string) {
	if severity == Error {
		c.report.Errors++
	} else {
		c.report.Warnings++
	}
	c.report.Findings = append(c.report.Findings, Finding{at.File, at.Line, severity, reason, object, message})
}
