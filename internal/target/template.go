package target

import (
	"errors"
	"fmt"
	"strings"
)

// Placeholder stands for a visitor's path in a Template.
const Placeholder = "{path}"

// maxPlaceholders bounds how much one request can make a Location grow.
const maxPlaceholders = 4

// Template is a target in which a visitor's path can be filled in, though
// never where it could change the scheme or the host.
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

// Expand fills in path, which is still escaped as the visitor sent it. It
// fails if the path could climb out of the place that the template gives it.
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
		// With no host before them, a visitor's slashes could introduce one.
		if inFragment || inPathPart && t.Host != "" {
			out = appendEscaped(out, path, inPath)
		} else {
			out = appendEscaped(out, decoded, inComponent)
		}
		rest = after
		if t.Host == "" && path == "" && inPathPart && strings.HasPrefix(rest, "/") {
			return "", false // the template's own slashes would meet, and do the same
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
