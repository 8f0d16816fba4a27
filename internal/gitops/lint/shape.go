package lint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// maxObjectBytes is etcd's default limit on a request. It also bounds what YAML aliases expand to.
const maxObjectBytes = 1536 << 10

// fault is a field that the API server would refuse.
type fault struct{ field, message string }

// shape checks an object against its schema, and writes it as the API server
// would store it: as JSON, with defaults and without nulls.
type shape struct {
	json   []byte
	faults []fault
}

func (s *shape) refuse(field, format string, args ...any) {
	s.faults = append(s.faults, fault{field, fmt.Sprintf(format, args...)})
}

func (s *shape) check(field string, node *yaml.Node, want *schema) {
	got := manifest.Type(node)
	switch {
	case len(s.json) > maxObjectBytes:
	case want.Type == "string" && (got == "number" || got == "boolean"):
		s.refuse(field, "must be a string, and YAML reads %s as a %s: put it in quotes", node.Value, got)
	case want.Type == "integer" && got == "number":
		s.integer(field, node, want)
	case want.Type != got:
		s.refuse(field, "must be of type %s, not %s: see kubectl explain for the field's form", want.Type, got)
	case got == "object":
		s.object(field, node, want)
	case got == "array":
		s.array(field, node, want)
	case got == "boolean":
		s.json = strconv.AppendBool(s.json, manifest.Booleans[node.Value])
	default:
		s.text(field, node.Value, want)
	}
}

func (s *shape) object(field string, node *yaml.Node, want *schema) {
	if field != "" {
		field += "."
	}
	s.json = append(s.json, '{')
	written := map[string]bool{} // false for a null, which counts as absent
	for _, entry := range manifest.Fields(node) {
		name := entry.Key.Value
		property := want.Properties[name]
		if property == nil {
			property = want.AdditionalProperties
		}
		_, twice := written[name]
		written[name] = manifest.Type(entry.Value) != "null"
		switch {
		case twice:
			s.refuse(field+name, "is written again on line %d: keep one, or put --- between two objects", entry.Key.Line)
		case property == nil:
			s.refuse(field+name, "is not a known field: write one of %s", strings.Join(slices.Sorted(maps.Keys(want.Properties)), ", "))
		case written[name] && property != unchecked:
			s.key(name)
			s.check(field+name, entry.Value, property)
		}
	}
	for _, name := range want.Required {
		if !written[name] {
			s.refuse(field+name, "is required: add it")
		}
	}
	s.defaults(want, written)
	s.json = append(s.json, '}')
}

func (s *shape) defaults(want *schema, written map[string]bool) {
	for name, property := range want.Properties {
		if property.Default == nil || written[name] {
			continue
		}
		if s.key(name); string(property.Default) == "{}" {
			s.json = append(s.json, '{')
			s.defaults(property, nil)
			s.json = append(s.json, '}')
		} else {
			s.json = append(s.json, property.Default...)
		}
	}
}

func (s *shape) key(name string) {
	if s.json[len(s.json)-1] != '{' {
		s.json = append(s.json, ',')
	}
	s.json = append(appendQuoted(s.json, name), ':')
}

func (s *shape) array(field string, node *yaml.Node, want *schema) {
	switch n := len(node.Content); {
	case n < want.MinItems:
		s.refuse(field, "needs at least %d entry: add one, or remove the field", want.MinItems)
	case n > want.MaxItems && want.MaxItems > 0:
		s.refuse(field, "has %d entries, and %d are allowed: remove some", n, want.MaxItems)
		return
	}
	s.json = append(s.json, '[')
	seen := map[string]bool{}
	for i, item := range node.Content {
		if i > 0 {
			s.json = append(s.json, ',')
		}
		item, itemField := manifest.Resolve(item), fmt.Sprintf("%s[%d]", field, i)
		if want.ListType == "set" && seen[item.Value] {
			s.refuse(itemField, "is in the list twice: keep one")
		}
		seen[item.Value] = true
		s.check(itemField, item, want.Items)
	}
	s.json = append(s.json, ']')
}

func (s *shape) integer(field string, node *yaml.Node, want *schema) {
	var number float64
	switch err := node.Decode(&number); {
	case err != nil || number != math.Trunc(number):
		s.refuse(field, "must be a whole number, not %s", node.Value)
	case want.Minimum != nil && number < *want.Minimum:
		s.refuse(field, "must be at least %s", decimal(*want.Minimum))
	case want.Maximum != nil && number > *want.Maximum:
		s.refuse(field, "must be at most %s", decimal(*want.Maximum))
	default:
		s.scalar(field, []byte(decimal(number)), want)
	}
}

func (s *shape) text(field, value string, want *schema) {
	switch n := utf8.RuneCountInString(value); {
	case n < want.MinLength:
		s.refuse(field, "needs at least %d characters: write more, or remove the field", want.MinLength)
	case n > want.MaxLength && want.MaxLength > 0:
		s.refuse(field, "has %d characters, and %d are allowed: shorten it", n, want.MaxLength)
	case want.Format == "date-time" && !isTime(value, want):
		s.refuse(field, "must be a time such as 2030-01-01T00:00:00Z, with seconds and a zone")
	case want.Pattern != nil && !want.Pattern.MatchString(value):
		s.refuse(field, "must match the pattern %s", want.Pattern.String())
	default:
		for _, r := range want.Rules {
			if r.holds != nil && !r.holds(value) {
				s.refuse(field, "%s", r.Message)
			}
		}
		s.scalar(field, appendQuoted(nil, value), want)
	}
}

func (s *shape) scalar(field string, encoded []byte, want *schema) {
	if want.Enum != nil && !slices.ContainsFunc(want.Enum, func(allowed json.RawMessage) bool { return bytes.Equal(allowed, encoded) }) {
		s.refuse(field, "cannot be %.64s: write one of %s", encoded, want.Enum)
	}
	s.json = append(s.json, encoded...)
}

func isTime(value string, want *schema) bool {
	_, err := time.Parse(time.RFC3339, value)
	return err == nil && (want.Pattern == nil || want.Pattern.MatchString(value))
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func appendQuoted(to []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(to, quoted...)
}
