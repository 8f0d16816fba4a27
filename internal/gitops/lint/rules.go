package lint

import (
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// The CEL rules are not run by an interpreter, which would bring most of an API
// server into the plugin. Those that match a pattern are read from the schema,
// the rest have twins here, and the API's tests hold all to a real server's verdicts.

var (
	matchesCall = regexp.MustCompile(`^(!?)self(\.trim\(\))?\.matches\((?:r'([^']*)'|'([^'\\]*)'|"([^"\\]*)")\)$`)
	notInList   = regexp.MustCompile(`^!\(self in \['(.*)'\]\)$`)
)

// compileTextRule returns the test that a rule makes of a string, or nil if it is not such a rule.
func compileTextRule(rule string) func(string) bool {
	if left, right, both := strings.Cut(rule, " && "); both {
		first, second := compileTextRule(left), compileTextRule(right)
		if first == nil || second == nil {
			return nil
		}
		return func(text string) bool { return first(text) && second(text) }
	}
	if call := matchesCall.FindStringSubmatch(rule); call != nil {
		pattern, wanted, trim := regexp.MustCompile(call[3]+call[4]+call[5]), call[1] == "", call[2] != ""
		return func(text string) bool {
			if trim {
				text = strings.TrimSpace(text)
			}
			return pattern.MatchString(text) == wanted
		}
	}
	if list := notInList.FindStringSubmatch(rule); list != nil {
		refused := strings.Split(list[1], "', '")
		return func(text string) bool { return !slices.Contains(refused, text) }
	}
	switch rule {
	case `!self.startsWith('info/')`:
		return func(text string) bool { return !strings.HasPrefix(text, "info/") }
	case `self.split("").all(c, self.indexOf(c) == self.lastIndexOf(c))`:
		return func(text string) bool {
			return !strings.ContainsFunc(text, func(c rune) bool { return strings.Count(text, string(c)) > 1 })
		}
	}
	return nil
}

func (s *shape) require(holds bool, field, message string) {
	if !holds {
		s.refuse(field, "%s", message)
	}
}

func (s *shape) linkRules(spec *v1.ShortLinkSpec) {
	s.require(spec.Target != "", "spec.target", "write the URL that the link leads to, such as https://example.com/page")
	s.timeRule("spec.startTime", spec.StartTime)
	s.timeRule("spec.expirationTime", spec.ExpirationTime)
	s.require(spec.StartTime == nil || spec.ExpirationTime == nil || spec.StartTime.Before(spec.ExpirationTime),
		"spec.expirationTime", "must be later than startTime")
	size, percent := len(spec.Target)+len(spec.SubpathTarget)+len(spec.FallbackTarget), int32(0)
	for i, r := range spec.Rules {
		size += len(r.Target)
		s.require(len(r.When.Platforms)+len(r.When.Languages)+len(r.When.Countries)+len(r.When.QueryParams) > 0,
			entry("spec.rules", i)+".when", "needs at least one of platforms, languages, countries and queryParams")
	}
	for _, v := range spec.Variants {
		size, percent = size+len(v.Target), percent+v.Percent
	}
	s.require(percent <= 100, "spec.variants", "the percents may add up to at most 100")
	s.require(size <= v1.MaxTargetBytes, "spec", "the targets of one link may hold 65536 bytes in all: shorten them, or split the link")
}

func (s *shape) timeRule(field string, at *metav1.Time) {
	s.require(at == nil || at.In(time.UTC).Year() >= 0 && at.In(time.UTC).Year() <= 9999,
		field, "must be a time such as 2030-01-01T00:00:00Z, in the years 0000 to 9999 of UTC")
}

func (s *shape) domainRules(domain *v1.LinkDomain) {
	spec := &domain.Spec
	s.require(len(domain.Name) <= 200, "metadata.name", "the name may have at most 200 characters, since claims are named after it")
	for i, prefix := range spec.SharedPrefixes {
		s.require(!strings.Contains(prefix, "/"), entry("spec.sharedPrefixes", i), "a shared prefix is one segment: remove the slash")
	}
	selector := spec.NamespaceSelector
	s.require(selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) <= 32,
		"spec.namespaceSelector", "may have at most 32 labels and expressions")
	s.require(spec.Codes.Strategy != v1.StrategyKeyedMD5 || spec.Codes.HashKey != "", "spec.codes.hashKey", "the KeyedMD5 strategy needs a hashKey")
}

func (s *shape) claimRules(claim *v1.CodeClaim) {
	s.require(strings.HasPrefix(claim.Name, claim.Spec.Domain+"."),
		"metadata.name", "a claim's name is its domain, a dot and a digest of its code: restore claims under their own names")
	s.require((claim.Spec.Link.Name == "") == (claim.Spec.Origin == v1.OriginReserved),
		"spec.link", "a Reserved claim has no link name, and every other claim has one")
}
