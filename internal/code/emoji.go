package code

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	emojiStyle = "\uFE0F" // variation selector: shows the preceding character as a coloured emoji
	joiner     = "\u200D" // zero-width joiner: combines two emoji into one
	keycap     = "\u20E3"
)

// taggedFlags are the flags of England, Scotland and Wales. They are the only emoji that contain Unicode
// tag characters, which are invisible and are refused anywhere else.
var taggedFlags = [...]string{
	"🏴\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"🏴\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// emojiRanges lists the Unicode blocks and single characters that hold emoji.
var emojiRanges = &unicode.RangeTable{
	LatinOffset: 1,
	R16: []unicode.Range16{
		{Lo: 0x00A9, Hi: 0x00AE, Stride: 5},
		{Lo: 0x203C, Hi: 0x2049, Stride: 13},
		{Lo: 0x2122, Hi: 0x2139, Stride: 23},
		{Lo: 0x2194, Hi: 0x2199, Stride: 1},
		{Lo: 0x21A9, Hi: 0x21AA, Stride: 1},
		{Lo: 0x231A, Hi: 0x231B, Stride: 1},
		{Lo: 0x2328, Hi: 0x23CF, Stride: 167},
		{Lo: 0x23E9, Hi: 0x23F3, Stride: 1},
		{Lo: 0x23F8, Hi: 0x23FA, Stride: 1},
		{Lo: 0x24C2, Hi: 0x24C2, Stride: 1},
		{Lo: 0x25AA, Hi: 0x25AB, Stride: 1},
		{Lo: 0x25B6, Hi: 0x25C0, Stride: 10},
		{Lo: 0x25FB, Hi: 0x25FE, Stride: 1},
		{Lo: 0x2600, Hi: 0x2767, Stride: 1},
		{Lo: 0x2794, Hi: 0x27BF, Stride: 1},
		{Lo: 0x2934, Hi: 0x2935, Stride: 1},
		{Lo: 0x2B05, Hi: 0x2B07, Stride: 1},
		{Lo: 0x2B1B, Hi: 0x2B1C, Stride: 1},
		{Lo: 0x2B50, Hi: 0x2B55, Stride: 5},
		{Lo: 0x3030, Hi: 0x303D, Stride: 13},
		{Lo: 0x3297, Hi: 0x3299, Stride: 2},
	},
	R32: []unicode.Range32{{Lo: 0x1F000, Hi: 0x1FAFF, Stride: 1}},
}

// emojiLength returns the size in bytes of the emoji that s starts with, or 0.
func emojiLength(s string) int {
	for _, flag := range taggedFlags {
		if strings.HasPrefix(s, flag) {
			return len(flag)
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	if '0' <= r && r <= '9' && strings.HasPrefix(s[size:], emojiStyle+keycap) {
		return size + len(emojiStyle+keycap)
	}
	if !unicode.Is(emojiRanges, r) {
		return 0
	}
	rest := strings.TrimPrefix(s[size:], emojiStyle)
	if joined, ok := strings.CutPrefix(rest, joiner); ok {
		if next := emojiLength(joined); next > 0 {
			rest = joined[next:]
		}
	}
	return len(s) - len(rest)
}
