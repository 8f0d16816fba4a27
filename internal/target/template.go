package target

import (
	"errors"
	"fmt"
	"strings"
)

// Placeholder stands for a visitor's path in a Template.
const Placeholder = "{path}"

// maxPlaceholders limits how often a visitor's path is repeated, and so how long a request can make the
// Location.
const maxPlaceholders = 4

// Template is a target with placeholders for a visitor's path. A placeholder can never be where it could
// change the scheme or the host.
type Template struct{ URL }

// ParseTemplate checks a target that may hold placeholders.
func ParseTemplate(raw string) (Template, error) {
	scheme, rest, _ := strings.Cut(raw, ":")
	if authority, _, _ := cutAuthority(rest); strings.Contains(scheme+authority, Placeholder) {
		return Template{}, errors.New("has {path} in its scheme or host: put it after the host and a slash")
	}
	if n := strings.Count(raw, Placeholder); n > maxPlaceholders {
		return Template{}, fmt.Errorf("has {path} %d times: write it at most %d times", n, maxPlaceholders)
	}
	url, err := Parse(raw)
	return Template{url}, err
}

// Expand replaces each placeholder with path, which is still percent-encoded as the visitor sent it. It
// fails if the path could lead outside the place that the template gives it, as a ".." segment could.
func (t Template) Expand(path string) (location string, ok bool) {
	decoded := Unescape(path)
	if hasDotSegment(decoded) {
		return "", false
	}
	var out []byte
	inPathPart, inFragment := true, false
	for rest := t.Location; ; {
		literal, after, found := strings.Cut(rest, Placeholder)
		out = append(out, literal...)
		if !found {
			return string(out), true
		}
		inPathPart = inPathPart && !strings.ContainsAny(literal, "?#")
		inFragment = inFragment || strings.Contains(literal, "#")
		// Slashes are kept only in a fragment, or in a path that follows a host. In a URL without a host,
		// a visitor could use two slashes to add one.
		if inFragment || inPathPart && t.Host != "" {
			out = appendEscaped(out, path, inPath)
		} else {
			out = appendEscaped(out, decoded, inComponent)
		}
		rest = after
		if t.Host == "" && path == "" && inPathPart && strings.HasPrefix(rest, "/") {
			// With an empty path, the template's own slashes could end up after the colon and start a host.
			return "", false
		}
	}
}

func hasDotSegment(path string) bool {
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		// Some servers drop ";parameters" before they resolve dots.
		if name, _, _ := strings.Cut(segment, ";"); name == "." || name == ".." {
			return true
		}
	}
	return false
}
