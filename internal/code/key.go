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

// withoutJoinersAndStyles removes emoji joiners and variation selectors. Keyboards and chat programs add
// and drop them freely, and some emoji look the same either way, so they must not make two codes
// different.
var withoutJoinersAndStyles = strings.NewReplacer(emojiStyle, "", joiner, "")

// Key returns the lookup key of a code. Two spellings with the same key are the same code. Claim names are
// derived from keys and are stored in clusters, so the result must never change.
func Key(code string, matching v1.CodeMatching) string {
	if isASCII(code) {
		if matching == v1.MatchIgnoreCase {
			return strings.ToLower(code)
		}
		return code
	}
	key := norm.NFC.String(withoutJoinersAndStyles.Replace(code))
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
	if !isASCII(code) {
		// Normalising is slow, so it is done to code once, and not for each comparison.
		key := Key(code, matching)
		return slices.ContainsFunc(codes, func(c string) bool { return Key(c, matching) == key })
	}
	return slices.ContainsFunc(codes, func(c string) bool { return Same(c, code, matching) })
}

var digestEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// ClaimName returns the name of the one claim that can exist on a code. It is the domain, a dot, and the
// first 160 bits of the SHA-256 of the code's key in base 32. These names are stored in clusters and
// backups, so the format must never change.
func ClaimName(domain, code string, matching v1.CodeMatching) string {
	digest := sha256.Sum256([]byte(Key(code, matching)))
	return domain + "." + digestEncoding.EncodeToString(digest[:20])
}

// Binding reports whether a claim's name is the ClaimName of its code. A claim that was written by hand
// under another name does not stop anyone from claiming the code, so it must not grant the code either.
func Binding(claim *v1.CodeClaim) bool {
	return claim.Name == ClaimName(claim.Spec.Domain, claim.Spec.Code, claim.Spec.CodeMatching)
}

// foldCherokee folds Cherokee letters to upper case, as Unicode specifies. cases.Fold swaps that script's
// two cases instead, which would give them different keys.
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
