package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// jsonVisitor receives each value that should be a link. r is the reader of the link's format, or nil
// if the value is not a link of any format. An error ends the walk.
type jsonVisitor func(line int, value json.RawMessage, r jsonReader) error

// jsonWalker is the state of walkJSON.
type jsonWalker struct {
	text    string
	visit   jsonVisitor
	readers []jsonReader
	// listFields are the listFields of all the readers.
	listFields []string
	// line is the number of the line that offset is on. The walk only moves forward, so each line
	// break is counted once.
	line, offset int
	total        int
}

// walkJSON finds the links in a sequence of JSON documents, such as JSON Lines or the pages of an API
// joined end to end. It returns how many links the pages say that there are in all, or 0.
func walkJSON(text string, visit jsonVisitor) (total int, err error) {
	w := &jsonWalker{text: text, visit: visit, readers: jsonReaders(), line: 1}
	for _, r := range w.readers {
		w.listFields = append(w.listFields, r.listFields()...)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return w.total, nil
		} else if err != nil {
			return 0, w.syntaxError(int(decoder.InputOffset()), err)
		}
		if err := w.walk(document, int(decoder.InputOffset())-len(document), 0, true); err != nil {
			return 0, err
		}
	}
}

// syntaxError adds the line to a decoder's error. It parses the document at start again to find it,
// because the offset in a decoder's error does not count white space.
func (w *jsonWalker) syntaxError(start int, err error) error {
	end := len(strings.TrimSpace(w.text))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(w.text[start:]), new(json.RawMessage))); ok {
		end = start + int(syntax.Offset) - 1
	}
	return fmt.Errorf("is not valid JSON on line %d (%w): correct that line, or export it again", 1+strings.Count(w.text[:max(end, 0)], "\n"), err)
}

// walk visits a value if it is a link, and otherwise looks for links inside it: in the elements of an
// array, and in the listFields of an object. expectLink is true for a whole document and
// for an element of an array, which are reported if they neither are a link nor wrap a list.
func (w *jsonWalker) walk(value json.RawMessage, offset, depth int, expectLink bool) error {
	w.line += strings.Count(w.text[w.offset:offset], "\n")
	w.offset = offset
	line, isObject, isArray := w.line, value[0] == '{', value[0] == '['
	if isObject {
		var page struct {
			Total      json.RawMessage
			Pagination struct{ TotalItems int }
		}
		if json.Unmarshal(value, &page) == nil {
			if r := w.readerOf(value); r != nil {
				return w.visit(line, value, r)
			}
		}
		total, _ := parseNumber(string(page.Total)) // most objects have none
		w.total = max(w.total, int(total), page.Pagination.TotalItems)
	}

	isWrapper := isArray
	if depth < maxJSONDepth && (isArray || isObject) {
		decoder := json.NewDecoder(bytes.NewReader(value))
		_, err := decoder.Token()
		for err == nil && decoder.More() {
			descend := isArray
			if isObject {
				key, _ := decoder.Token() // cannot fail, since the document has been parsed before
				name, _ := key.(string)
				descend = slices.ContainsFunc(w.listFields, func(field string) bool { return strings.EqualFold(name, field) })
			}
			var child json.RawMessage
			if err = decoder.Decode(&child); err == nil && descend {
				isWrapper = true
				err = w.walk(child, offset+int(decoder.InputOffset())-len(child), depth+1, isArray)
			}
		}
		if err != nil {
			return err
		}
	}
	if expectLink && !isWrapper || depth == maxJSONDepth {
		return w.visit(line, value, nil)
	}
	return nil
}

// readerOf returns the first reader that takes an object for one of its links, or nil.
func (w *jsonWalker) readerOf(object json.RawMessage) jsonReader {
	var fields map[string]skippedValue
	if json.Unmarshal(object, &fields) != nil {
		return nil
	}
	for _, r := range w.readers {
		for _, want := range r.linkFields() {
			for name := range fields {
				if strings.EqualFold(name, want) {
					return r
				}
			}
		}
	}
	return nil
}

// skippedValue decodes any JSON value to nothing, so that an object's field names can be listed
// without copying its content.
type skippedValue struct{}

func (*skippedValue) UnmarshalJSON([]byte) error { return nil }
