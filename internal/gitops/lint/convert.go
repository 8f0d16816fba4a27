package lint

import (
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// Limits on one object, after its YAML aliases are expanded. No valid object comes near the last two.
const (
	// maxObjectBytes is etcd's default limit on a request.
	maxObjectBytes = 1536 << 10
	// maxDepth ends the expansion of an alias that contains itself.
	maxDepth = 100
	// maxListEntries counts the entries of all lists together. The time that OpenAPI validation takes
	// grows with the square of the number of invalid entries.
	maxListEntries = 10_000
)

// jsonValue is a value in an unstructured object: a map, a list, a string, an int64, a float64, a
// bool or nil. The API server's validation takes objects only in this form.
type jsonValue = any

// converter turns YAML into the JSON that kubectl would send for it.
type converter struct {
	bytes, listEntries int
	errors             []fieldError
	// overLimit is true once a limit is passed. Nothing more is converted after that.
	overLimit bool
}

// toUnstructured converts a YAML mapping, and reports the keys that are written twice.
// It returns no object if the mapping is over a limit.
func toUnstructured(mapping *yaml.Node) (*unstructured.Unstructured, []fieldError) {
	c := &converter{}
	content := c.mapping(nil, mapping, 0)
	if c.overLimit {
		return nil, c.errors
	}
	return &unstructured.Unstructured{Object: content}, c.errors
}

func (c *converter) value(path *field.Path, node *yaml.Node, depth int) jsonValue {
	c.bytes += len(node.Value) + len(`"",`)
	switch {
	case c.overLimit:
	case c.bytes > maxObjectBytes:
		c.stop("metadata", "the object is larger than the 1.5 MiB that a cluster stores: shorten it")
	case depth > maxDepth:
		c.stop(path.Root().String(), fmt.Sprintf("is nested more than %d levels deep: look for a YAML alias that contains itself", maxDepth))
	case node.Kind == yaml.MappingNode:
		return c.mapping(path, node, depth)
	case node.Kind == yaml.SequenceNode:
		return c.list(path, node, depth)
	default:
		return scalar(node)
	}
	return nil
}

func (c *converter) mapping(path *field.Path, node *yaml.Node, depth int) map[string]jsonValue {
	converted := map[string]jsonValue{}
	for _, entry := range manifest.Fields(node) {
		name := entry.Key.Value
		c.bytes += len(name) + len(`"":`)
		if _, twice := converted[name]; twice {
			c.errors = append(c.errors, fieldError{path.Child(name).String(),
				fmt.Sprintf("is written again on line %d: keep one, or put --- between two objects", entry.Key.Line)})
			continue
		}
		converted[name] = c.value(path.Child(name), entry.Value, depth+1)
	}
	return converted
}

func (c *converter) list(path *field.Path, node *yaml.Node, depth int) []jsonValue {
	if c.listEntries += len(node.Content); c.listEntries > maxListEntries {
		c.stop(path.String(), fmt.Sprintf("brings the object's lists to more than %d entries: remove some", maxListEntries))
		return nil
	}
	converted := make([]jsonValue, len(node.Content))
	for i, item := range node.Content {
		converted[i] = c.value(path.Index(i), manifest.Resolve(item), depth+1)
	}
	return converted
}

func (c *converter) stop(field, message string) {
	c.overLimit, c.errors = true, append(c.errors, fieldError{field, message})
}

func scalar(node *yaml.Node) jsonValue {
	switch manifest.Type(node) {
	case "null":
		return nil
	case "boolean":
		return manifest.Booleans[node.Value]
	case "number":
		var number float64
		if node.Decode(&number) != nil {
			// A YAML tag can declare any text to be a number, as in "!!int abc". NaN stands in for such
			// a value, because every field refuses NaN.
			return math.NaN()
		}
		// kubectl sends 301.0 as 301.
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number)
		}
		return number
	}
	return node.Value
}
