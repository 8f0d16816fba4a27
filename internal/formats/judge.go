package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Limits of the schema that package route does not check.
const (
	maxAliases      = 32
	maxRetiredCodes = 64
	maxDescription  = 1024
	maxChoices      = 16 // rules, and variants
	maxCacheSeconds = 31536000
)

// unknownDomain stands for a domain whose settings are not known, and refuses only what all would.
var unknownDomain = &route.Domain{Spec: v1.LinkDomainSpec{CodeMatching: v1.MatchExact}}

var schemeStart = regexp.MustCompile(`^\s*[a-zA-Z][a-zA-Z0-9+.-]*:`)

// judge completes the entries, and turns those that a cluster would refuse into problems.
func (r *reading) judge() {
	type scoped struct{ scope, key string }
	names, codes, folded := map[scoped]*Entry{}, map[scoped]*Entry{}, map[scoped]*Entry{}
	read := r.Entries
	r.Entries = make([]Entry, 0, len(read))
	for i := range read {
		e := &read[i]
		link, spec := &e.Link, &e.Link.Spec
		domain := cmp.Or(r.options.Domains[spec.Domain], unknownDomain)
		err := r.complete(link)
		if err == nil {
			err = r.check(link, domain)
		}
		name := scoped{link.Namespace, link.Name}
		if first := names[name]; err == nil && first != nil && equality.Semantic.DeepEqual(first.Link, *link) {
			r.note(e.Line, "the row repeats line %d, and the two make one link", first.Line)
			continue
		}
		for _, c := range spec.DeclaredCodes() {
			if first := codes[scoped{spec.Domain, code.Key(c, domain.Spec.CodeMatching)}]; first != nil && err == nil {
				err = fmt.Errorf("code %q is on line %d too: remove one, or choose another code", c, first.Line)
			}
		}
		if first := names[name]; first != nil && err == nil {
			err = fmt.Errorf("the link would be named %q, as that of line %d is: give one of them a code or name of its own", link.Name, first.Line)
		}
		if r.add(e.Line, err, *e); err != nil {
			continue
		}
		names[name] = e
		for _, c := range spec.DeclaredCodes() {
			twin := scoped{spec.Domain, code.Key(c, v1.MatchIgnoreCase)}
			if first := folded[twin]; first != nil && first != e && domain == unknownDomain {
				r.note(e.Line, "code %q differs only in case from one on line %d: the domain's codeMatching has to be Exact", c, first.Line)
			}
			codes[scoped{spec.Domain, code.Key(c, domain.Spec.CodeMatching)}], folded[twin] = e, e
		}
	}
}

func (r *reading) complete(link *v1.ShortLink) (err error) {
	spec := &link.Spec
	for _, url := range []*string{&spec.Target, &spec.SubpathTarget, &spec.FallbackTarget} {
		if *url, err = resolve(r.options.BaseURL, *url); err != nil {
			return err
		}
		if r.options.BaseURL != "" && *url != "" && !schemeStart.MatchString(*url) {
			return fmt.Errorf("the target %.100q needs a scheme, such as https://: if it is a page of --base-url, start it with /, ./ or ../", *url)
		}
	}
	if namespace := r.options.Namespace; namespace != "" && link.Namespace != "" && link.Namespace != namespace {
		return fmt.Errorf("the row is for namespace %.63q, not %q: leave out --namespace, or remove the column", link.Namespace, namespace)
	}
	link.Namespace = cmp.Or(link.Namespace, r.options.Namespace)
	if link.Name == "" {
		link.Name = r.options.Name(*spec)
	}
	link.TypeMeta = typeMeta("ShortLink")
	return nil
}

// plainlyRelative tells a path from "example.com/a", which lacks a scheme, and from "N/A".
func plainlyRelative(url string) bool {
	return strings.HasPrefix(url, "/") || strings.HasPrefix(url, "./") || strings.HasPrefix(url, "../")
}

// resolve joins as text, since a URL that is parsed and written again may change.
func resolve(base, url string) (string, error) {
	if !plainlyRelative(url) {
		return url, nil
	}
	if base == "" {
		return "", fmt.Errorf("the target %.100q is relative: give --base-url, such as https://example.com", url)
	}
	scheme, rest, _ := strings.Cut(base, "://")
	host, _, _ := strings.Cut(rest, "/")
	switch {
	case strings.HasPrefix(url, "//"):
		return scheme + ":" + url, nil
	case url[0] == '/':
		return scheme + "://" + host + url, nil
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(url, "./"), nil
}

func (r *reading) check(link *v1.ShortLink, domain *route.Domain) error {
	spec := &link.Spec
	compiled, refusal := route.New(spec)
	for _, c := range spec.DeclaredCodes() {
		refusal = cmp.Or(refusal, domain.AdmitDeclared(spec, c))
	}
	for _, c := range spec.RetiredCodes {
		refusal = cmp.Or(refusal, domain.AdmitRetired(c))
	}
	if refusal == nil && domain != unknownDomain {
		refusal = cmp.Or(domain.RequireCode(spec), domain.Admit(compiled, spec.DeclaredCodes()))
	}
	switch {
	case refusal != nil:
		return errors.New(strings.TrimPrefix(refusal.Message, "spec."))
	case len(validation.IsDNS1123Subdomain(spec.Domain)) > 0:
		return fmt.Errorf("domain %.100q is not the name of a LinkDomain: see kubectl get linkdomains", spec.Domain)
	case r.options.Domains != nil && domain == unknownDomain:
		return fmt.Errorf("the cluster has no LinkDomain %q: create it, or choose another with --domain", spec.Domain)
	}
	return cmp.Or(checkBounds(spec), checkMetadata(link.ObjectMeta))
}

func checkBounds(spec *v1.ShortLinkSpec) error {
	var percent int64
	for _, variant := range spec.Variants {
		percent += int64(variant.Percent)
	}
	repeats := func(codes []string) bool {
		return len(slices.Compact(slices.Sorted(slices.Values(codes)))) < len(codes)
	}
	switch {
	case len(spec.Aliases) > maxAliases, len(spec.RetiredCodes) > maxRetiredCodes:
		return fmt.Errorf("a link may have %d aliases and %d retired codes: split the row", maxAliases, maxRetiredCodes)
	case repeats(spec.Aliases), repeats(spec.RetiredCodes):
		return errors.New("an alias or a retired code is listed twice: remove one")
	case utf8.RuneCountInString(spec.Description) > maxDescription:
		return fmt.Errorf("the description has more than %d characters: shorten it", maxDescription)
	case spec.CacheSeconds != nil && (*spec.CacheSeconds < 0 || *spec.CacheSeconds > maxCacheSeconds):
		return fmt.Errorf("cacheSeconds is %d: write 0 to %d", *spec.CacheSeconds, maxCacheSeconds)
	case spec.StartTime != nil && spec.ExpirationTime != nil && !spec.StartTime.Before(spec.ExpirationTime):
		return errors.New("the link expires before it starts: correct one of the two times")
	case len(spec.Rules) > maxChoices, len(spec.Variants) > maxChoices, percent > 100:
		return fmt.Errorf("a link may have %d rules, and %[1]d variants of 100 percent in all: remove some", maxChoices)
	}
	return nil
}

func checkMetadata(meta metav1.ObjectMeta) error {
	if len(validation.IsDNS1123Subdomain(meta.Name)) > 0 {
		return fmt.Errorf("name %.100q cannot name an object: use lower-case letters, digits and dashes, or call the column description", meta.Name)
	}
	if faults := apivalidation.ValidateObjectMeta(&meta, meta.Namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")); len(faults) > 0 {
		return faults[0]
	}
	return nil
}
