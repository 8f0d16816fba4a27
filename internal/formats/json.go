package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxWrapping is how deep in a document the links may lie.
const maxWrapping = 4

// jsonStart looks past a comment or a Markdown fence, so that the error is about that line.
var jsonStart = regexp.MustCompile(`^((//|#|\x60).*\s+)*(\[\s*)?(\{\s*["}]|\]$)`)

// jsonWalk finds the links in a run of documents, such as pages joined end to end or JSON Lines.
type jsonWalk struct {
	*reading
	text string
	// line is that of offset. Both only grow.
	line, offset int
	links, total int
}

// jsonShape is what tells a link from the objects around it, and one tool from another.
type jsonShape struct {
	ShortCode, LongURL, Address, Target, Short, Long json.RawMessage

	Total      json.RawMessage
	Pagination struct{ TotalItems int }
}

func (s *jsonShape) format() Format {
	switch {
	case s.ShortCode != nil, s.LongURL != nil:
		return Shlink
	case s.Address != nil:
		return Kutt
	case s.Short != nil, s.Long != nil:
		return Golink
	}
	return ""
}

func (r *reading) readJSON(text string) error {
	w := &jsonWalk{reading: r, text: text, line: 1}
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return w.syntaxError(int(decoder.InputOffset()), err)
		}
		if err := w.visit(document, int(decoder.InputOffset())-len(document), 0, true); err != nil {
			return err
		}
	}
	if w.total > w.links {
		r.note(0, "the file holds %d of %d links: fetch the other pages, and join them end to end", w.links, w.total)
	}
	if r.Format == Golink {
		r.note(0, "golink ignores case and hyphens: use a LinkDomain with codeMatching IgnoreCase; a name with hyphens gets an alias without them")
	}
	return nil
}

// syntaxError parses the document at start again, since a decoder's offsets leave out white space.
func (w *jsonWalk) syntaxError(start int, err error) error {
	end := len(strings.TrimSpace(w.text))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(w.text[start:]), new(json.RawMessage))); ok {
		end = start + int(syntax.Offset) - 1
	}
	return fmt.Errorf("is not valid JSON on line %d (%w): correct that line, or export it again", 1+strings.Count(w.text[:max(end, 0)], "\n"), err)
}

// visit reads the value at an offset. If it is an item, of a list or of the file, it has to hold a link.
func (w *jsonWalk) visit(value json.RawMessage, offset, depth int, item bool) error {
	w.line += strings.Count(w.text[w.offset:offset], "\n")
	w.offset = offset
	line := w.line
	var shape jsonShape
	if value[0] == '{' && json.Unmarshal(value, &shape) == nil && shape.format() != "" {
		if w.links++; w.links > MaxRows {
			return errTooManyRows
		}
		w.readLink(line, shape.format(), value)
		return nil
	}
	total, _ := parseNumber(string(shape.Total)) // absent from most objects
	w.total = max(w.total, int(total), shape.Pagination.TotalItems)

	wraps := value[0] == '['
	if depth < maxWrapping && (wraps || value[0] == '{') {
		decoder := json.NewDecoder(strings.NewReader(string(value)))
		_, err := decoder.Token()
		for err == nil && decoder.More() {
			inside := value[0] == '['
			if !inside {
				key, _ := decoder.Token() // the document has been parsed once
				name, _ := key.(string)
				inside = strings.EqualFold(name, "data") || strings.EqualFold(name, "shortUrls")
			}
			var child json.RawMessage
			if err = decoder.Decode(&child); err == nil && inside {
				wraps = true
				err = w.visit(child, offset+int(decoder.InputOffset())-len(child), depth+1, value[0] == '[')
			}
		}
		if err != nil {
			return err
		}
	}
	if item && !wraps || depth == maxWrapping {
		if len(w.Problems) >= MaxRows {
			return errTooManyRows
		}
		w.add(line, errors.New("the value is not a link of Shlink, Kutt or golink: export it again, or save the links as CSV"))
	}
	return nil
}

func (w *jsonWalk) readLink(line int, format Format, value json.RawMessage) {
	var e Entry
	var err error
	switch w.Format = cmp.Or(w.Format, format); {
	case w.Format != format:
		err = fmt.Errorf("the link is one of %s, not of %s: import each tool's file by itself", format, w.Format)
	case format == Shlink:
		e, err = w.shlinkEntry(line, value)
	case format == Kutt:
		e, err = w.kuttEntry(line, value)
	default:
		e, err = golinkEntry(value)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s is a %s, and has to be a %s: correct it", mismatch.Field, mismatch.Value, mismatch.Type.Kind())
	} else if err == nil && e.Link.Spec.Code == "" {
		err = errors.New("the link has no code, so its short URL would be lost: give it one")
	}
	w.add(line, err, e)
}
