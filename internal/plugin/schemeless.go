package plugin

import (
	"strings"

	"github.com/shortlink-operator/shortlink/internal/code"
)

// startsLikeHost reports whether text may be a URL that lacks its scheme. It may as well be a code.
func startsLikeHost(text string) bool {
	first, nested := code.FirstSegment(text)
	return nested && !strings.Contains(text, "://") && (strings.ContainsAny(first, ".:") || first == "localhost")
}

// schemeHint is a clause for the end of a message about a code that was not found, or empty.
func schemeHint(asked string) string {
	if !startsLikeHost(asked) {
		return ""
	}
	return "; if this is a short URL, start it with https:// or http://"
}
