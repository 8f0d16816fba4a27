package resolve

import (
	"strings"
	"unicode/utf8"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// Spelling is a code as somebody wrote it. Spellings that have the same lookup key are one code.
type Spelling struct {
	// Text is the code, with no percent-encoding.
	Text string
	// keys is nil unless withKeys has computed them.
	keys *lookupKeys
}

// lookupKeys are a spelling's keys under each kind of matching.
type lookupKeys struct{ exact, ignoreCase string }

// Spell returns the spelling of text.
func Spell(text string) Spelling { return Spelling{Text: text} }

// TooLong reports whether the spelling is longer than any code's, and so not worth looking up.
func (s Spelling) TooLong() bool { return len(s.Text) > maxCodeBytes }

// ExactKey returns the lookup key under Exact matching.
func (s Spelling) ExactKey() string {
	if s.keys != nil {
		return s.keys.exact
	}
	return code.Key(s.Text, v1.MatchExact)
}

// AppendIgnoreCaseKey appends the lookup key under IgnoreCase matching to dst. With a buffer on
// the stack, it allocates nothing for a code in ASCII.
func (s Spelling) AppendIgnoreCaseKey(dst []byte) []byte {
	if s.keys != nil {
		return append(dst, s.keys.ignoreCase...)
	}
	return code.AppendKey(dst, s.Text, v1.MatchIgnoreCase)
}

// withKeys computes both keys now, for dropLastSegment to shorten. Short ASCII text is left as
// it is, because its keys are cheap to compute each time and would cost an allocation to keep.
func (s Spelling) withKeys() Spelling {
	if len(s.Text) > v1.MaxCodeLength || strings.ContainsFunc(s.Text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		s.keys = &lookupKeys{exact: code.Key(s.Text, v1.MatchExact), ignoreCase: code.Key(s.Text, v1.MatchIgnoreCase)}
	}
	return s
}

// dropLastSegment drops the last slash and what follows it. Computing a key never adds or
// removes a slash, so the keys can be cut in the same way as the text.
func (s *Spelling) dropLastSegment() {
	cut := func(text string) string { return text[:max(strings.LastIndexByte(text, '/'), 0)] }
	s.Text = cut(s.Text)
	if s.keys != nil {
		s.keys.exact, s.keys.ignoreCase = cut(s.keys.exact), cut(s.keys.ignoreCase)
	}
}
