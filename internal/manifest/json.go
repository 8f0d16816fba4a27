package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	jsonString    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	surrogatePair = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)
)

// joinSurrogates rewrites the one part of JSON that is not YAML: an emoji as two
// escapes, which is how Python writes it. Every string keeps its place in the text.
func joinSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) || !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(quoted []byte) []byte {
		joined := surrogatePair.ReplaceAllFunc(quoted, func(escapes []byte) []byte {
			var character string
			if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escapes), &character) != nil || character == `\` {
				return escapes
			}
			return fmt.Appendf(nil, `\U%08x`, []rune(character)[0])
		})
		return append(joined, bytes.Repeat([]byte(" "), len(quoted)-len(joined))...)
	})
}
