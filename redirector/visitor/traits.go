package visitor

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Referrer returns the host in a Referer header, in lower case and without "www.". It returns "" if there
// is no plain ASCII host name. The rest of the URL may be private, and is never used.
func Referrer(header string) string {
	const maxHostBytes = 253
	_, host, _ := strings.Cut(header, "://")
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
	host = strings.TrimPrefix(strings.ToLower(host), "www.")
	if len(host) > maxHostBytes || strings.ContainsFunc(host, notInHost) {
		return ""
	}
	return host
}

func notInHost(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' && r != '_'
}

// Language returns the first choice in an Accept-Language header, or "".
func Language(acceptLanguage string) string {
	first, best := "", 0.0
	for choice := range strings.SplitSeq(acceptLanguage, ",") {
		language, parameter, _ := strings.Cut(choice, ";")
		weight := 1.0
		if _, q, found := strings.Cut(parameter, "="); found {
			weight, _ = strconv.ParseFloat(strings.TrimSpace(q), 64)
		}
		if language = strings.TrimSpace(language); weight > best && language != "" && language != "*" {
			first, best = language, weight
		}
	}
	return first
}

// Country returns the two-letter code in a country header, in capitals, or "".
func Country(header string) string {
	if len(header) != 2 || !isLetter(header[0]) || !isLetter(header[1]) {
		return ""
	}
	return strings.ToUpper(header)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// Percentile gives a visitor a number from 0 to 99, which picks one of a link's variants. It is a hash of
// the address, the User-Agent and the link, so it needs no cookie or stored state, and every replica gives
// the same answer.
func Percentile(address netip.Addr, userAgent string, link v1.LinkReference) int32 {
	var digest xxhash.Digest
	digest.Reset()
	bytes := address.As16()
	_, _ = digest.Write(bytes[:])
	for _, part := range [...]string{link.Namespace, "/", link.Name, "/", userAgent} {
		_, _ = digest.WriteString(part)
	}
	return int32(digest.Sum64() % 100)
}
