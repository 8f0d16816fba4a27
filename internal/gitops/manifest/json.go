package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// notYAML matches what jsonAsYAML rewrites. It also matches an escaped backslash, so that the
	// character after one is not mistaken for an escape.
	notYAML = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|[\x{7f}-\x{9f}\x{2028}\x{2029}\x{fffe}\x{ffff}]`)
)

// jsonAsYAML rewrites the parts of a JSON file that the YAML parser would refuse or misread: an emoji
// written as two \u escapes (as Python writes it), an escaped slash (as PHP writes it), and raw control
// characters. A string that gets shorter is padded with spaces, so that what follows it keeps its column.
// Any text that is not JSON is returned unchanged.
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
