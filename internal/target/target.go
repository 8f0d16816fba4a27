// Package target checks the URLs that links lead to, and joins them with what
// a visitor sent. It works on raw text: a parser that took a URL apart and
// wrote it again would change it, and signed or fragile URLs would break.
package target

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// URL is a checked target.
type URL struct {
	// Location is the target as it goes into the header of that name: as it was
	// written, but for escaped spaces and non-ASCII, and a host in punycode.
	Location string
	// Scheme is in lower case.
	Scheme string
	// Host is the host that a browser would visit, in lower case and with no
	// port or final dot. It is empty for a URL such as mailto:a@example.com.
	Host string
}

var (
	schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	// A host and port would otherwise pass for a scheme and a path.
	hostAndPortPattern = regexp.MustCompile(`^(localhost|[^:]*[.][^:]*):[0-9]+([/?#]|$)`)
)

// Parse checks a target. Its errors read on from the name of a field.
func Parse(raw string) (URL, error) {
	text := strings.TrimSpace(raw)
	if err := checkText(raw, text); err != nil {
		return URL{}, err
	}
	colon := strings.IndexByte(text, ':')
	scheme, rest := strings.ToLower(text[:colon]), text[colon+1:]
	switch scheme {
	case "javascript", "data", "vbscript", "file", "blob":
		return URL{}, fmt.Errorf("uses %s:, which is never allowed: write an https:// URL", scheme)
	}

	authority, tail, hasAuthority := cutAuthority(rest)
	switch {
	case isWebScheme(scheme) && authority == "":
		return URL{}, fmt.Errorf("needs two slashes and then a host, as in %s://example.com/", scheme)
	case !hasAuthority && !strings.HasPrefix(rest, "/") && strings.Contains(beforeQuery(rest), " "):
		// Here a browser keeps a space as it is, so escaping it would change the URL.
		return URL{}, errors.New("holds a space: remove it, or write %20")
	case !hasAuthority:
		return URL{Location: escaped(text), Scheme: scheme}, nil
	}

	host, sendable, err := readAuthority(scheme, authority)
	if err != nil {
		return URL{}, err
	}
	if sendable != authority {
		text = text[:colon] + "://" + sendable + tail
	}
	return URL{Location: escaped(text), Scheme: scheme, Host: host}, nil
}

// IsWeb reports whether the URL is one that browsers fetch from a host themselves.
func (u URL) IsWeb() bool { return isWebScheme(u.Scheme) }

// Port returns the URL's port, or "" if that is its scheme's own.
func (u URL) Port() string {
	authority, _, _ := cutAuthority(u.Location[len(u.Scheme)+1:])
	_, port, _ := strings.Cut(authority[strings.LastIndexByte(authority, ']')+1:], ":")
	if u.Scheme == "http" && port == "80" || u.Scheme == "https" && port == "443" {
		return ""
	}
	return port
}

// Path returns the URL's path, still escaped.
func (u URL) Path() string {
	_, tail, _ := cutAuthority(u.Location[len(u.Scheme)+1:])
	return beforeQuery(tail)
}

func checkText(raw, text string) error {
	switch n := utf8.RuneCountInString(raw); {
	case text == "":
		return errors.New("is empty: write the URL that the link leads to, such as https://example.com/page")
	case n > v1.MaxTargetLength:
		return fmt.Errorf("has %d characters: write at most %d", n, v1.MaxTargetLength)
	case !utf8.ValidString(text):
		return errors.New("is not valid UTF-8: percent-encode the bytes that are not")
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("holds a line break or another control character: write it on one line")
	case !hasScheme(text):
		return errors.New("needs a scheme: write the whole URL, starting with https://")
	case strings.Contains(beforeQuery(text), `\`):
		return errors.New("holds a backslash before the query, which browsers read as a slash: write / or %5C")
	}
	return nil
}

func hasScheme(text string) bool {
	return strings.HasPrefix(text, "https://") ||
		schemePattern.MatchString(text) && !hostAndPortPattern.MatchString(text)
}

// isWebScheme reports whether browsers insist on a host for scheme, and would
// find one where the text has none.
func isWebScheme(scheme string) bool {
	switch scheme {
	case "http", "https", "ws", "wss", "ftp":
		return true
	}
	return false
}

// cutAuthority splits what follows a scheme's colon.
func cutAuthority(rest string) (authority, tail string, found bool) {
	rest, found = strings.CutPrefix(rest, "//")
	if !found {
		return "", rest, false
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		return rest[:end], rest[end:], true
	}
	return rest, "", true
}

func beforeQuery(s string) string {
	if end := strings.IndexAny(s, "?#"); end >= 0 {
		return s[:end]
	}
	return s
}
