package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
)

var errRoot = errors.New("the root of a domain is not a link: set rootTarget in the LinkDomain, and remove this row")

// splitShortURL reads a short URL, with or without its scheme, or a path.
func splitShortURL(url string) (host, c string) {
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = url
	}
	host, path, hasPath := strings.Cut(rest, "/")
	if !hasScheme && !hasPath && !strings.Contains(host, ".") {
		return "", codeOfPath(url)
	}
	return host, codeOfPath(path)
}

func codeOfPath(path string) string { return target.Unescape(strings.Trim(path, "/")) }

// assignDomains gives every entry its domain. Hosts are never merged unasked:
// that would put one host's codes on another.
func (r *reading) assignDomains() error {
	unmapped := map[string]int{} // the first line of each
	used := map[string]bool{}
	for i := range r.Entries {
		e := &r.Entries[i]
		host := strings.ToLower(trim(e.host))
		if host == "default" { // as Shlink calls its own
			host = ""
		}
		if e.Link.Spec.Domain != "" { // a column of that name may hold hosts
			named, _ := splitShortURL(e.Link.Spec.Domain)
			host = strings.ToLower(cmp.Or(named, e.Link.Spec.Domain))
		}
		if name := r.options.DomainFor[host]; name != "" {
			e.Link.Spec.Domain, used[host] = name, true
		} else if e.Link.Spec.Domain == "" {
			e.Link.Spec.Domain = cmp.Or(r.options.Domain, v1.DefaultDomain)
			unmapped[host] = cmp.Or(unmapped[host], e.Line)
		}
	}
	if len(unmapped) > 1 {
		var hosts []string
		for _, host := range slices.Sorted(maps.Keys(unmapped)) {
			hosts = append(hosts, fmt.Sprintf("%.100s (line %d)", cmp.Or(host, "the default one"), unmapped[host]))
		}
		return fmt.Errorf("has links of %d hosts, such as %s: name a LinkDomain for each with --domain-for HOST=NAME",
			len(hosts), strings.Join(hosts[:min(len(hosts), 10)], ", "))
	}
	for _, host := range slices.Sorted(maps.Keys(r.options.DomainFor)) {
		if !used[host] {
			r.note(0, "--domain-for %s=%s applies to no link: write the host as the domain column has it or, with no such column, as the short URLs do", host, r.options.DomainFor[host])
		}
	}
	r.joinCodes()
	return nil
}

// joinCodes makes one link of a row's short URLs that share a domain.
func (r *reading) joinCodes() {
	joined := r.Entries[:0]
	for _, e := range r.Entries {
		if n := len(joined); n > 0 && e.sibling && joined[n-1].Link.Spec.Domain == e.Link.Spec.Domain {
			if spec := &joined[n-1].Link.Spec; len(spec.Aliases) <= maxAliases && !code.Contains(spec.DeclaredCodes(), e.Link.Spec.Code, v1.MatchExact) {
				spec.Aliases = append(spec.Aliases, e.Link.Spec.Code)
			}
			continue
		}
		joined = append(joined, e)
	}
	r.Entries = joined
}
