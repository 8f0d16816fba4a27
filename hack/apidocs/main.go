// Apidocs writes the API reference, as Markdown on standard output, from the CRD files that it is given.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const introduction = `<!-- Generated from api/v1 by make generate. Do not edit. -->

# API reference

Every field of ` + "`shortlink.dev/v1`" + `, with what the API server checks when you apply it. The controller
checks the rest and reports it in the status: see [Writing links](links.md) and
[Domains and tenancy](domains.md). Lengths are in characters.
`

type schema = apiextensions.JSONSchemaProps

func main() {
	fmt.Print(introduction)
	for _, path := range os.Args[1:] {
		var crd apiextensions.CustomResourceDefinition
		content, err := os.ReadFile(path)
		if err == nil {
			err = yaml.UnmarshalStrict(content, &crd)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "apidocs: read the CRD in %s: %v\n", path, err)
			os.Exit(1)
		}
		fmt.Print(describe(&crd))
	}
}

// section collects the table rows for one kind.
type section struct {
	rows []string
	// messages lists the messages of the CEL rules in order. fields maps each message to the fields that have that rule.
	messages []string
	fields   map[string][]string
}

func describe(crd *apiextensions.CustomResourceDefinition) string {
	version := crd.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	s := section{fields: map[string][]string{}}
	s.addRules("", root)
	for _, name := range []string{"spec", "status"} {
		if field, found := root.Properties[name]; found {
			s.addField(name, &field, slices.Contains(root.Required, name))
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "\n## %s\n\n%s\n\n- Scope: %s\n", crd.Spec.Names.Kind, root.Description, crd.Spec.Scope)
	fmt.Fprintf(&out, "- Resource names: %s\n", quoted(append([]string{crd.Spec.Names.Plural}, crd.Spec.Names.ShortNames...)))
	var selectable []string
	for _, field := range version.SelectableFields {
		selectable = append(selectable, strings.TrimPrefix(field.JSONPath, "."))
	}
	if len(selectable) > 0 {
		fmt.Fprintf(&out, "- Field selectors: %s\n", quoted(selectable))
	}
	fmt.Fprintf(&out, "\n### %s fields\n\n| Field | Type | Meaning | Limits |\n|---|---|---|---|\n%s", crd.Spec.Names.Kind, strings.Join(s.rows, ""))
	fmt.Fprintf(&out, "\n### %s refusals\n\n| Message | Fields |\n|---|---|\n", crd.Spec.Names.Kind)
	for _, message := range s.messages {
		out.WriteString(row(prose(message), quoted(s.fields[message])))
	}
	return out.String()
}

func (s *section) addField(path string, field *schema, required bool) {
	s.addRules(path, field)
	typeName, notes, inner := field.Type, limits(field), field
	if required {
		notes = slices.Insert(notes, 0, "required")
	}
	innerPath := path
	if field.Items != nil {
		inner, innerPath = field.Items.Schema, path+"[]"
		s.addRules(innerPath, inner)
		typeName = "list of " + inner.Type + "s"
		if each := limits(inner); len(each) > 0 {
			notes = append(notes, "each: "+strings.Join(each, ", "))
		}
	}
	s.rows = append(s.rows, row("`"+path+"`", typeName, prose(field.Description), strings.Join(notes, "; ")))
	// Conditions and label selectors are Kubernetes' own types, so their inner fields are not listed.
	if strings.HasSuffix(path, ".conditions") || strings.HasSuffix(path, "Selector") {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(inner.Properties)) {
		s.addField(innerPath+"."+name, new(inner.Properties[name]), slices.Contains(inner.Required, name))
	}
}

func (s *section) addRules(path string, field *schema) {
	for _, rule := range field.XValidations {
		if s.fields[rule.Message] == nil {
			s.messages = append(s.messages, rule.Message)
		}
		where := strings.TrimPrefix(path+rule.FieldPath, ".")
		if where == "" {
			// A rule on the whole object has a fieldPath, unless it validates the name.
			where = "metadata.name"
		}
		s.fields[rule.Message] = append(s.fields[rule.Message], where)
	}
}

func limits(field *schema) []string {
	var notes []string
	if field.Default != nil && field.Type != "object" {
		notes = append(notes, "default `"+plain(*field.Default)+"`")
	}
	if len(field.Enum) > 0 {
		var values []string
		for _, value := range field.Enum {
			values = append(values, plain(value))
		}
		notes = append(notes, "one of "+quoted(values))
	}
	if field.Minimum != nil && field.Maximum != nil {
		notes = append(notes, fmt.Sprintf("%.0f to %.0f", *field.Minimum, *field.Maximum))
	}
	notes = appendRange(notes, field.MinLength, field.MaxLength, "characters")
	notes = appendRange(notes, field.MinItems, field.MaxItems, "entries")
	if field.XListType != nil && *field.XListType == "set" {
		notes = append(notes, "no repeats")
	}
	if field.Format == "date-time" {
		notes = append(notes, "RFC 3339, such as `2030-01-01T00:00:00Z`")
	} else if field.Pattern != "" {
		notes = append(notes, "matches `"+field.Pattern+"`")
	}
	return notes
}

func appendRange(notes []string, least, most *int64, unit string) []string {
	switch {
	case most == nil:
		return notes
	case least == nil:
		return append(notes, fmt.Sprintf("at most %d %s", *most, unit))
	}
	return append(notes, fmt.Sprintf("%d to %d %s", *least, *most, unit))
}

func plain(value apiextensions.JSON) string {
	return strings.NewReplacer(`"`, "", ",", ", ").Replace(string(value.Raw))
}

func quoted(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

// prose puts a comment on one line, and keeps Markdown from reading it as markup.
func prose(text string) string {
	return strings.NewReplacer("*", `\*`, "_", `\_`, "~", `\~`, "<", `\<`).Replace(strings.Join(strings.Fields(text), " "))
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
