package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// notYAML also matches an escaped backslash, so that what follows one is not taken for an escape.
	notYAML = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|[\x{7f}-\x{9f}\x{2028}\x{2029}\x{fffe}\x{ffff}]`)
)

// jsonAsYAML rewrites the parts of JSON that YAML reads otherwise: an emoji as two
// escapes, which is how Python writes it, an escaped slash, which is how PHP does, and raw
// control characters. A string that gets shorter is padded, so that what follows keeps its column.
func jsonAsYAML(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(quoted []byte) []byte {
		rewritten := notYAML.ReplaceAllFunc(quoted, func(written []byte) []byte {
			var character string
			if json.Unmarshal(fmt.Appendf(nil, `"%s"`, written), &character) != nil || character == `\` {
				return written
			}
			if character == "/" {
				return []byte(character)
			}
			return fmt.Appendf(nil, `\U%08x`, []rune(character)[0])
		})
		return append(rewritten, bytes.Repeat([]byte(" "), max(0, len(quoted)-len(rewritten)))...)
	})
}
