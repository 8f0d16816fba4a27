package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// schema is a node of a JSON Schema, as CRDs and the chart both use it.
type schema struct {
	Ref                  string             `json:"$ref"`
	Definitions          map[string]*schema `json:"definitions"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Items                *schema            `json:"items"`
	Required             []string           `json:"required"`
	Enum                 []json.RawMessage  `json:"enum"`
	Rules                []celRule          `json:"x-kubernetes-validations"`

	// keywords has every keyword as JSON text, so that one with no field above is compared too.
	keywords map[string]json.RawMessage
	// rejectsAll is set for the schema `false`, as in `additionalProperties: false`.
	rejectsAll bool
}

func (s *schema) UnmarshalJSON(data []byte) error {
	if text := string(data); text == "true" || text == "false" {
		s.rejectsAll = text == "false"
		return nil
	}
	type fieldsOnly schema // This type lacks the method, which would otherwise call itself.
	if err := json.Unmarshal(data, (*fieldsOnly)(s)); err != nil {
		return err
	}
	return json.Unmarshal(data, &s.keywords)
}

// schemaDiff finds the changes by which a schema could refuse, drop or alter a value that the
// release's schema accepted. It reports a change to any keyword that it does not know.
type schemaDiff struct {
	// oldRoot and newRoot hold the definitions that $ref points to.
	oldRoot, newRoot *schema
	// prunes says that undeclared fields are dropped, as in a CRD. In plain JSON Schema they are accepted.
	prunes bool
	found  problems
}

func diffSchemas(path string, before, after *schema, prunes bool) problems {
	diff := schemaDiff{oldRoot: before, newRoot: after, prunes: prunes}
	diff.compare(path, before, after)
	return diff.found
}

func (d *schemaDiff) compare(path string, before, after *schema) {
	before, after = d.oldRoot.resolve(before), d.newRoot.resolve(after)
	if before.rejectsAll {
		return
	}
	if after.rejectsAll {
		d.found.add(path, "no value is accepted any more")
		return
	}
	keywords := map[string]json.RawMessage{}
	maps.Copy(keywords, before.keywords)
	maps.Copy(keywords, after.keywords)
	for keyword := range keywords {
		d.compareKeyword(path, keyword, before, after)
	}
}

// resolve follows a reference to one of the root's definitions. An absent schema accepts everything.
func (s *schema) resolve(node *schema) *schema {
	if node == nil {
		return &schema{}
	}
	if definition := s.Definitions[strings.TrimPrefix(node.Ref, "#/definitions/")]; definition != nil {
		return definition
	}
	return node
}

func (d *schemaDiff) compareKeyword(path, keyword string, before, after *schema) {
	oldValue, newValue := string(before.keywords[keyword]), string(after.keywords[keyword])
	switch keyword {
	case "description", "title", "example", "examples", "$comment", "$schema", "definitions":
		// These do not validate anything.
	case "properties":
		d.compareProperties(path, before, after)
	case "additionalProperties":
		d.compare(path+".*", before.AdditionalProperties, after.AdditionalProperties)
	case "items":
		d.compare(path+"[]", before.Items, after.Items)
	case "required":
		for _, name := range after.Required {
			if !slices.Contains(before.Required, name) {
				d.found.add(path+"."+name, "the field became required")
			}
		}
	case "enum":
		if oldValue == "" {
			d.found.addIfChanged(path, keyword, oldValue, newValue)
		} else if newValue != "" {
			d.found.addRemoved(path, "enum value", asText(before.Enum), asText(after.Enum))
		}
	case "maximum", "maxLength", "maxItems", "maxProperties":
		if newValue != "" && !atMost(oldValue, newValue) {
			d.found.add(path, fmt.Sprintf("%s was tightened from %s to %s", keyword, orNone(oldValue), newValue))
		}
	case "minimum", "minLength", "minItems", "minProperties":
		if newValue != "" && !atMost(newValue, oldValue) {
			d.found.add(path, fmt.Sprintf("%s was tightened from %s to %s", keyword, orNone(oldValue), newValue))
		}
	case "x-kubernetes-validations":
		d.found = append(d.found, diffRules(path, before, after)...)
	default:
		d.found.addIfChanged(path, keyword, oldValue, newValue)
	}
}

func (d *schemaDiff) compareProperties(path string, before, after *schema) {
	for name, old := range before.Properties {
		if now, exists := after.Properties[name]; exists {
			d.compare(path+"."+name, old, now)
		} else {
			d.found.add(path+"."+name, "the field was removed")
		}
	}
	if d.prunes && !before.keepsUndeclaredFields() {
		return
	}
	// The release accepted undeclared fields here, so a newly declared one may already have values.
	for name, now := range after.Properties {
		if before.Properties[name] == nil {
			d.compare(path+"."+name, before.AdditionalProperties, now)
		}
	}
}

// keepsUndeclaredFields reports whether the API server stores fields that this node of a CRD does not list.
func (s *schema) keepsUndeclaredFields() bool {
	return s.AdditionalProperties != nil || s.keywords["x-kubernetes-preserve-unknown-fields"] != nil
}

// atMost reports whether both texts are numbers, and the first is no greater than the second.
func atMost(first, second string) bool {
	a, errFirst := json.Number(first).Float64()
	b, errSecond := json.Number(second).Float64()
	return errFirst == nil && errSecond == nil && a <= b
}

func asText(values []json.RawMessage) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
