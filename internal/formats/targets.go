package formats

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	urlStart    = regexp.MustCompile(`^["\s]*([a-zA-Z][a-zA-Z0-9+.-]*://|mailto:)`)
	schemeStart = regexp.MustCompile(`^\s*[a-zA-Z][a-zA-Z0-9+.-]*:`)
)

func startsWithURL(text string) bool { return urlStart.MatchString(text) }

// isRelativePath reports whether a target is clearly a relative path. Other text without a scheme
// is not taken for one, since it may be a URL such as "example.com/a" or a placeholder such as
// "N/A".
func isRelativePath(url string) bool {
	return strings.HasPrefix(url, "/") || strings.HasPrefix(url, "./") || strings.HasPrefix(url, "../")
}

// resolveTarget makes a relative path absolute, and returns any other target unchanged. It joins
// strings, because parsing a URL and writing it again could change its escapes.
func resolveTarget(base, url string) (string, error) {
	if !isRelativePath(url) {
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
