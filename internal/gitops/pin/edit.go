package pin

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// edit replaces text[from:to]. Files are edited as text, because a YAML encoder would reformat them.
type edit struct {
	from, to int
	text     string
}

// layout converts the YAML parser's lines and columns to byte offsets in a file's text.
type layout struct {
	text []byte
	// starts has the offset of each line.
	starts []int
	// last is the most recent result. The next search goes on from there, so that a file that is one long
	// line is not scanned from its start for every link.
	last struct{ line, column, offset int }
}

func newLayout(text []byte) *layout {
	l := &layout{text: text, starts: []int{0}}
	for i, c := range string(text) {
		// The parser counts all of these as line ends.
		if c == '\n' || c == '\u0085' || c == '\u2028' || c == '\u2029' || c == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			l.starts = append(l.starts, i+utf8.RuneLen(c))
		}
	}
	return l
}

func (l *layout) offset(node *yaml.Node) int {
	at := &l.last
	if at.line != node.Line || at.column > node.Column {
		at.line, at.column, at.offset = node.Line, 1, l.starts[node.Line-1]
	}
	for ; at.column < node.Column; at.column++ {
		_, size := utf8.DecodeRune(l.text[at.offset:])
		at.offset += size
	}
	return at.offset
}

// lineAfter inserts text as a new line below the given line. The text starts at column, and gets the same
// line ending as the line above.
func (l *layout) lineAfter(line, column int, text string) edit {
	at, end := l.starts[line], "\n"
	if bytes.HasSuffix(l.text[:at], []byte("\r\n")) {
		end = "\r\n"
	} else if l.text[at-1] == '\r' {
		end = "\r"
	}
	return edit{at, at, strings.Repeat(" ", column-1) + text + end}
}

var errSharedOrTagged = errors.New("its spec or aliases are shared through a YAML anchor, or have a tag: write them out for this link")

// prepend makes text the first entry of the mapping or list that is the value of field.
func (l *layout) prepend(field manifest.Field, text string) (edit, error) {
	node := field.Value
	if node.Anchor != "" || node.Style&yaml.TaggedStyle != 0 {
		return edit{}, errSharedOrTagged
	}
	if node.Style&yaml.FlowStyle == 0 {
		if node.Kind == yaml.SequenceNode {
			text = "- " + text
		}
		if node.Line <= field.Key.Line {
			return edit{}, errSharedOrTagged
		}
		return l.lineAfter(field.Key.Line, node.Column, text), nil
	}
	inside := l.offset(node) + 1
	if len(node.Content) == 0 {
		return edit{inside, inside, text}, nil
	}
	first := node.Content[0]
	at := l.offset(first)
	if first.Line == node.Line {
		return edit{at, at, text + ", "}, nil
	}
	added := l.lineAfter(node.Line, 1, text+",")
	indent := l.text[l.starts[first.Line-1]:at]
	added.text = string(indent[:len(indent)-len(bytes.TrimLeft(indent, " \t"))]) + added.text
	return added, nil
}

// replaceEmpty puts text in the place of a field's null or empty string.
func (l *layout) replaceEmpty(field manifest.Field, text string) (edit, error) {
	node := field.Value
	if node.Anchor != "" || node.Kind != yaml.ScalarNode {
		return edit{}, errSharedOrTagged
	}
	at, length := l.offset(node), len(node.Value)
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		length += 2
	} else if length == 0 {
		text = " " + text
	}
	return edit{at, at + length, text}, nil
}

// edits returns the edits that add codes to a link's manifest. Codes are always quoted, or YAML would read
// 007 as a number.
func (l *layout) edits(link *yaml.Node, add Addition) ([]edit, error) {
	spec := manifest.Lookup(link, "spec")
	if spec.Key == nil || spec.Value.Kind != yaml.MappingNode || len(spec.Value.Content) == 0 {
		return nil, errors.New("it has no spec: run kubectl shortlink lint")
	}
	var edits []edit
	var failures []error
	keep := func(e edit, err error) { edits, failures = append(edits, e), append(failures, err) }
	set := func(name, value string) {
		if field := manifest.Lookup(spec.Value, name); field.Key != nil {
			keep(l.replaceEmpty(field, value))
			return
		}
		if spec.Value.Content[0].Style&yaml.DoubleQuotedStyle != 0 {
			name = strconv.Quote(name) // the other keys are quoted, as JSON requires
		}
		keep(l.prepend(spec, name+": "+value))
	}
	if add.Code != "" {
		set("code", quote(add.Code))
	}
	if len(add.Aliases) > 0 {
		quoted := make([]string, len(add.Aliases))
		for i, alias := range add.Aliases {
			quoted[i] = quote(alias)
		}
		switch list := manifest.Lookup(spec.Value, "aliases"); {
		case list.Key == nil || list.Value.Kind != yaml.SequenceNode:
			set("aliases", "["+strings.Join(quoted, ", ")+"]")
		case !slices.Contains(spec.Value.Content, list.Value):
			return nil, errSharedOrTagged
		case list.Value.Style&yaml.FlowStyle != 0:
			keep(l.prepend(list, strings.Join(quoted, ", ")))
		default:
			for _, alias := range quoted {
				keep(l.prepend(list, alias))
			}
		}
	}
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, failures[i]
	}
	return edits, nil
}

// quote needs no escapes, since no code holds a quote, a backslash or a control character.
func quote(code string) string { return `"` + code + `"` }

func apply(text []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.from - b.from })
	var result []byte
	done := 0
	for _, e := range edits {
		result = append(append(result, text[done:min(max(done, e.from), len(text))]...), e.text...)
		done = min(max(done, e.to), len(text))
	}
	return append(result, text[done:]...)
}
