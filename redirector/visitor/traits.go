package visitor

import (
	"net/netip"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// maxUserAgentBytes is how much of a User-Agent is read.
const maxUserAgentBytes = 512

var (
	parser    = sync.OnceValue(useragent.NewParser)
	platforms = map[agents.OS]v1.Platform{
		agents.OSIOS:      v1.PlatformIOS,
		agents.OSAndroid:  v1.PlatformAndroid,
		agents.OSWindows:  v1.PlatformWindows,
		agents.OSMacOS:    v1.PlatformMacOS,
		agents.OSLinux:    v1.PlatformLinux,
		agents.OSChromeOS: v1.PlatformChromeOS,
	}
)

// Platform returns the operating system in a User-Agent header, or "".
func Platform(userAgent string) v1.Platform {
	return platforms[parser().Parse(userAgent[:min(len(userAgent), maxUserAgentBytes)]).OS()]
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

// Percentile places a visitor from 0 to 99 for one link. It needs no cookie and
// no state, so every replica agrees.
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
