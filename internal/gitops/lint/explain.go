package lint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapi "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// fieldError is a field that the API server would refuse, such as spec.rules[1].target, and why.
type fieldError struct{ field, message string }

// errorList collects the errors of one object. It decides nothing: it rewords what the API server's
// validation has found, so that each message says what to write instead.
type errorList struct {
	// node is the object as it was written.
	node   *yaml.Node
	schema *schema.Structural
	errors []fieldError
}

func (l *errorList) add(path, message string) { l.errors = append(l.errors, fieldError{path, message}) }

// sorted returns the errors in a fixed order. The validators go through Go maps, whose order is random.
func (l *errorList) sorted() []fieldError {
	slices.SortStableFunc(l.errors, func(a, b fieldError) int { return cmp.Compare(a.field, b.field) })
	return l.errors
}

func (l *errorList) addUnknownField(path string) {
	// A mapping may be written where the schema wants another type, as in "code: {a: b}". That is
	// already reported as a wrong type, so its keys are not reported as unknown fields too.
	if _, _, parent := l.find(path); parent != nil && parent.Type == "object" {
		l.add(path, unknownField(slices.Collect(maps.Keys(parent.Properties))))
	}
}

func unknownField(known []string) string {
	slices.Sort(known)
	return "is not a known field: write one of " + strings.Join(known, ", ")
}

// addOpenAPIErrors adds the first error of each field.
func (l *errorList) addOpenAPIErrors(failures []error) {
	reported := map[string]bool{}
	for _, failure := range failures {
		if err, ok := errors.AsType[*openapi.Validation](failure); ok {
			if path := strings.TrimPrefix(err.Name, "."); !reported[path] {
				reported[path] = true
				l.add(path, l.explain(path, err))
			}
		}
	}
	// A few errors name no field, such as the one for a number that overflows. As a rule, the field
	// has broken a bound as well, and that error is the clearer one.
	if len(reported) == 0 && len(failures) > 0 {
		l.add("spec", failures[0].Error())
	}
}

func (l *errorList) explain(path string, err *openapi.Validation) string {
	if err.Code() == openapi.RequiredFailCode {
		return "is required: add it"
	}
	node, want, _ := l.find(path)
	if node == nil || want == nil {
		return err.Error()
	}
	if message := wrongType(node, want.Type); message != "" {
		return message
	}
	bounds := cmp.Or(want.ValueValidation, &schema.ValueValidation{})
	switch code := err.Code(); {
	case code == openapi.TooShortFailCode:
		return fmt.Sprintf("needs at least %d characters: write more, or remove the field", *bounds.MinLength)
	case code == openapi.TooLongFailCode:
		return fmt.Sprintf("has %d characters, and %d are allowed: shorten it", utf8.RuneCountInString(node.Value), *bounds.MaxLength)
	case code == openapi.MinItemsFailCode:
		return fmt.Sprintf("needs at least %d entry: add one, or remove the field", *bounds.MinItems)
	case code == openapi.MaxItemsFailCode:
		return fmt.Sprintf("has %d entries, and %d are allowed: remove some", len(node.Content), *bounds.MaxItems)
	case code == openapi.MinFailCode && !bounds.ExclusiveMinimum:
		return fmt.Sprintf("must be at least %s", strconv.FormatFloat(*bounds.Minimum, 'f', -1, 64))
	case code == openapi.MaxFailCode && !bounds.ExclusiveMaximum:
		return fmt.Sprintf("must be at most %s", strconv.FormatFloat(*bounds.Maximum, 'f', -1, 64))
	case code == openapi.EnumFailCode:
		allowed := make([]string, len(err.Values))
		for i, value := range err.Values {
			allowed[i] = asJSON(value)
		}
		return fmt.Sprintf("cannot be %.64s: write one of %s", asJSON(err.Value), allowed)
	case bounds.Format == "date-time":
		return "must be a time such as 2030-01-01T00:00:00Z, with seconds and a zone"
	case code == openapi.PatternFailCode:
		return "must match the pattern " + bounds.Pattern
	}
	return strings.TrimPrefix(err.Error(), err.Name+" in body ")
}

// wrongType says why a YAML value is not of the wanted JSON type, or returns "" if it is.
func wrongType(node *yaml.Node, want string) string {
	switch got := manifest.Type(node); {
	case want == "string" && (got == "number" || got == "boolean"):
		return fmt.Sprintf("must be a string, and YAML reads %s as a %s: put it in quotes", node.Value, got)
	case want == "integer" && got == "number":
		if number, inexact := scalar(node).(float64); inexact && number != math.Trunc(number) {
			return "must be a whole number, not " + node.Value
		} else if inexact {
			return "cannot hold " + node.Value + ": write a number with fewer digits"
		}
	case want != got:
		return fmt.Sprintf("must be of type %s, not %s: see kubectl explain for the field's form", want, got)
	}
	return ""
}

func asJSON(value jsonValue) string {
	encoded, _ := json.Marshal(value) // it came from JSON or YAML, so it encodes
	return string(encoded)
}

func (l *errorList) addDuplicates(duplicates field.ErrorList) {
	for _, err := range duplicates {
		if err.Type == field.ErrorTypeDuplicate {
			l.add(err.Field, "is in the list twice: keep one")
		} else {
			l.add(err.Field, err.ErrorBody())
		}
	}
}

// addRuleErrors adds the failed CEL rules, each with the message that the CRD gives it. It leaves out
// a rule on a field that is already invalid or has an invalid part. Such a rule often cannot be
// evaluated, and its error would only hide the real mistake.
func (l *errorList) addRuleErrors(failed field.ErrorList) {
	// OpenAPI validation lets a list through where a time belongs, so a rule is the first to fail on it.
	for _, err := range failed {
		// A null is not a wrong type: it counts as an absent field.
		if node, want, _ := l.find(err.Field); node != nil && want != nil && manifest.Type(node) != "null" && !anyWithin(l.errors, err.Field) {
			if message := wrongType(node, want.Type); message != "" {
				l.add(err.Field, message)
			}
		}
	}
	earlier := l.errors
	for _, err := range failed {
		// The API server writes the path of the whole object as <nil>.
		path := strings.TrimPrefix(err.Field, "<nil>")
		if anyWithin(earlier, path) {
			continue
		}
		message := err.Detail
		// The API server puts "Required value" before such a message, so the message itself may not say it.
		if err.Type == field.ErrorTypeRequired {
			message = "is required: " + message
		}
		l.add(cmp.Or(path, "spec"), message)
	}
}

// anyWithin reports whether any error is about the field at path, or about a part of it. An empty path is
// the whole object.
func anyWithin(errs []fieldError, path string) bool {
	return slices.ContainsFunc(errs, func(e fieldError) bool {
		below, found := strings.CutPrefix(e.field, path)
		return found && (path == "" || below == "" || below[0] == '.' || below[0] == '[')
	})
}

// find returns the YAML value at a path such as spec.rules[1].target, its schema, and the schema of
// what contains it. Each is nil if there is none.
func (l *errorList) find(path string) (node *yaml.Node, want, parent *schema.Structural) {
	node, want = l.node, l.schema
	for path != "" {
		if node == nil || want == nil {
			return nil, nil, nil
		}
		parent = want
		// A key may have dots in it, as labels do, so all that is left of the path is tried as a key first.
		step := path
		if end := strings.IndexAny(path[1:], ".["); end >= 0 && manifest.Lookup(node, path).Key == nil {
			step = path[:end+1]
		}
		path = strings.TrimPrefix(path[len(step):], ".")
		if i, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			node, want = manifest.Resolve(node.Content[i]), parent.Items
			continue
		}
		node, want = manifest.Lookup(node, step).Value, nil
		if property, known := parent.Properties[step]; known {
			want = &property
		} else if parent.AdditionalProperties != nil {
			want = parent.AdditionalProperties.Structural
		}
	}
	return node, want, parent
}
