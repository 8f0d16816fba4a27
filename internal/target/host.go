package target

import (
	"errors"
	"fmt"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxAuthorityBytes is checked before parsing, whose time grows with the
// square of a host's length.
const maxAuthorityBytes = 512

// ParseHost returns a host name or address in the form of URL.Host.
func ParseHost(name string) (string, error) {
	host, _, err := readAuthority("https", name)
	return host, err
}

// readAuthority returns the host that a browser would visit, and the authority
// as a header can carry it.
func readAuthority(scheme, authority string) (host, sendable string, err error) {
	switch {
	case len(authority) > maxAuthorityBytes:
		return "", "", fmt.Errorf("has a host of %d bytes: write at most %d", len(authority), maxAuthorityBytes)
	case strings.Contains(authority, "@"):
		return "", "", errors.New("holds credentials: remove the part of the host up to the @")
	case isPlainHost(authority):
		return strings.TrimSuffix(authority, "."), authority, nil
	}
	// The slash keeps the parser from trimming spaces off the host.
	parsed, err := whatwg.Parse(scheme + "://" + authority + "/")
	if err != nil {
		return "", "", fmt.Errorf("has the host %.80q, which browsers refuse: correct the host or its port", authority)
	}
	sendable = authority
	if escaped(authority) != authority {
		sendable = parsed.Hostname()
		if colon := strings.LastIndexByte(authority, ':'); colon >= 0 {
			sendable += authority[colon:]
		}
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."), sendable, nil
}

// isPlainHost recognises the usual host, which a browser reads as it is
// written: lower-case ASCII that is neither punycode nor perhaps an address.
func isPlainHost(s string) bool {
	name := strings.TrimSuffix(s, ".")
	last := name[strings.LastIndexByte(name, '.')+1:]
	return last != "" && last[0] >= 'a' && !strings.Contains(s, "xn--") &&
		strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}
