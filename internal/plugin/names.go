package plugin

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const defaultDomain = "default"

var unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)

// linkName returns a readable object name that depends only on the link's domain and its code, or
// its target if it declares no code. What a name cannot spell is kept apart by a digest.
func linkName(spec v1.ShortLinkSpec) string {
	domain, identity, readable := spec.Domain, spec.Code, spec.Code
	if domain == "" {
		domain = defaultDomain
	}
	if domain == defaultDomain && len(validation.IsDNS1123Label(spec.Code)) == 0 {
		return spec.Code
	}
	if spec.Code == "" {
		identity = spec.Target
		// A query may hold a token, and names show up in more places than specs do.
		readable, _, _ = strings.Cut(spec.Target, "?")
		_, readable, _ = strings.Cut(readable, ":")
	}
	slug := strings.Trim(unfitForNames.ReplaceAllString(strings.ToLower(readable), "-"), "-")
	slug = strings.TrimRight(slug[:min(len(slug), 40)], "-")
	if slug == "" {
		slug = "link"
	}
	digest := sha256.Sum256([]byte(domain + " " + identity))
	return fmt.Sprintf("%s-%x", slug, digest[:5])
}
