package cli

import (
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// StartsLikeHost reports whether text looks like a short URL without its scheme, such as
// go.example.com/docs. Such text is also a valid code, so use this only to improve a message.
func StartsLikeHost(text string) bool {
	first, nested := code.FirstSegment(text)
	return nested && !strings.Contains(text, "://") && (strings.ContainsAny(first, ".:") || first == "localhost")
}

// SchemeHint returns advice to append to the message that a code was not found, if the user may
// have meant a short URL. Otherwise it returns "".
func SchemeHint(asked string) string {
	if !StartsLikeHost(asked) {
		return ""
	}
	return "; if this is a short URL, start it with https:// or http://"
}

// DomainURL returns the part of a link's short URL that comes before the code, or "" if the link
// has no short URL yet.
func DomainURL(link *v1.ShortLink) string {
	return strings.TrimSuffix(link.Status.URL, "/"+target.EscapeCode(link.Status.Code))
}
