package manifest

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Field is an entry of a mapping.
type Field struct{ Key, Value *yaml.Node }

// Resolve returns the node that a YAML alias refers to. Any other node is returned as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Fields returns the entries of a mapping, followed by those that it merges in with <<. A merged key that
// the mapping overrides is left out, so a key appears twice only if the mapping itself has it twice.
func Fields(mapping *yaml.Node) []Field {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	fields, merged := ownFields(mapping)
	if len(merged) == 0 {
		return fields
	}
	keys, visited := map[string]bool{}, map[*yaml.Node]bool{mapping: true}
	for _, field := range fields {
		keys[field.Key.Value] = true
	}
	for len(merged) > 0 {
		next := Resolve(merged[0])
		if merged = merged[1:]; visited[next] || next.Kind != yaml.MappingNode {
			continue
		}
		visited[next] = true
		inherited, deeper := ownFields(next)
		merged = slices.Concat(deeper, merged)
		for _, field := range inherited {
			if !keys[field.Key.Value] {
				keys[field.Key.Value] = true
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func ownFields(mapping *yaml.Node) (fields []Field, merged []*yaml.Node) {
	fields = make([]Field, 0, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch value := Resolve(pair[1]); {
		case pair[0].Tag == "!!merge" && value.Kind == yaml.MappingNode:
			merged = append(merged, value)
		case pair[0].Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			fields = append(fields, Field{Resolve(pair[0]), value})
		}
	}
	return fields, merged
}

// Lookup returns the entry at a path of keys, or the zero Field.
func Lookup(node *yaml.Node, path ...string) Field {
	found := Field{Value: node}
	for _, key := range path {
		found = entry(found.Value, key)
	}
	return found
}

// entry finds one key of a mapping. It runs about twenty times for each link, so it avoids Fields, which
// allocates, unless the mapping merges others.
func entry(mapping *yaml.Node, key string) Field {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return Field{}
	}
	merges := false
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		name := Resolve(mapping.Content[i])
		if name.Value == key {
			return Field{name, Resolve(mapping.Content[i+1])}
		}
		merges = merges || name.Tag == "!!merge"
	}
	if merges {
		for _, field := range Fields(mapping) {
			if field.Key.Value == key {
				return field
			}
		}
	}
	return Field{}
}

// Text returns the scalar at a path of keys, or "".
func Text(node *yaml.Node, path ...string) string {
	if value := Lookup(node, path...).Value; value != nil && value.Kind == yaml.ScalarNode && Type(value) != "null" {
		return value.Value
	}
	return ""
}

// Items returns the entries of the list at a path of keys.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	var items []*yaml.Node
	if list := Lookup(node, path...).Value; list != nil && list.Kind == yaml.SequenceNode {
		for _, item := range list.Content {
			items = append(items, Resolve(item))
		}
	}
	return items
}

// Line returns the line of a field such as spec.rules[1].target. If the field is missing, it returns the
// line of its nearest parent.
func Line(node *yaml.Node, field string) int {
	line := node.Line
	for step := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if i, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && i < len(node.Content) {
			line, node = node.Content[i].Line, Resolve(node.Content[i])
		} else if found := Lookup(node, step); found.Key != nil {
			line, node = found.Key.Line, found.Value
		} else {
			break
		}
	}
	return line
}

// Booleans are the words that kubectl, which reads YAML 1.1, takes for true or false.
var Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true, "true": true, "True": true, "TRUE": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false, "false": false, "False": false, "FALSE": false,
}

// Type returns the JSON type that kubectl gives a node: object, array, string, number, boolean or null.
func Type(node *yaml.Node) string {
	_, boolean := Booleans[node.Value]
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		return "object"
	case node.Kind == yaml.SequenceNode:
		return "array"
	case tag == "!!null":
		return "null"
	case tag == "!!int", tag == "!!float":
		return "number"
	case tag == "!!bool", boolean && node.Style == 0:
		return "boolean"
	}
	return "string"
}
