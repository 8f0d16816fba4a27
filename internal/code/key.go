package code

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Keyboards and chat programs add and drop these at will, and some spellings
// with and without them look the same, so they do not tell codes apart.
var withoutEmojiGlue = strings.NewReplacer(emojiStyle, "", joiner, "")

// Key returns the lookup key of code: spellings with one key are one code.
// Claims are named after keys, so this is a stored format.
func Key(code string, matching v1.CodeMatching) string {
	if isASCII(code) {
		if matching == v1.MatchIgnoreCase {
			return strings.ToLower(code)
		}
		return code
	}
	key := norm.NFC.String(withoutEmojiGlue.Replace(code))
	if matching == v1.MatchIgnoreCase {
		key = norm.NFC.String(strings.Map(foldCherokee, cases.Fold().String(key)))
	}
	return key
}

// AppendKey appends Key(code, matching) to dst, and allocates nothing for ASCII.
func AppendKey(dst []byte, code string, matching v1.CodeMatching) []byte {
	if matching != v1.MatchIgnoreCase || !isASCII(code) {
		return append(dst, Key(code, matching)...)
	}
	for _, c := range code {
		dst = append(dst, byte(unicode.ToLower(c))) //nolint:gosec // ASCII, as checked above
	}
	return dst
}

// Same reports whether a and b are spellings of one code.
func Same(a, b string, matching v1.CodeMatching) bool {
	if isASCII(a) && isASCII(b) {
		return a == b || matching == v1.MatchIgnoreCase && strings.EqualFold(a, b)
	}
	return Key(a, matching) == Key(b, matching)
}

// Contains reports whether codes holds a spelling of code.
func Contains(codes []string, code string, matching v1.CodeMatching) bool {
	return slices.ContainsFunc(codes, func(c string) bool { return Same(c, code, matching) })
}

var digestEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// ClaimName returns the name of the one claim that can exist on a code: the
// domain, a dot, and the first 160 bits of the SHA-256 of the key in base 32.
// It is a stored format.
func ClaimName(domain, code string, matching v1.CodeMatching) string {
	digest := sha256.Sum256([]byte(Key(code, matching)))
	return domain + "." + digestEncoding.EncodeToString(digest[:20])
}

// Binding reports whether claim has the name that its code demands. One that
// does not, having been written by hand, excludes nobody and so grants nothing.
func Binding(claim *v1.CodeClaim) bool {
	return claim.Name == ClaimName(claim.Spec.Domain, claim.Spec.Code, claim.Spec.CodeMatching)
}

// foldCherokee folds to capitals, as Unicode says. cases.Fold swaps this
// script's two cases, which would keep them apart.
func foldCherokee(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
