package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// validateMetadata checks an object's metadata, which a CRD leaves to the API server. It uses the name
// and the namespace that the object is applied with, which a kustomization may have changed. Afterwards
// the metadata holds only that name, which is all that a CRD's rules and the later checks read.
func (l *errorList) validateMetadata(object *unstructured.Unstructured, o manifest.Object, namespaced bool) {
	written := object.Object["metadata"]
	object.Object["metadata"] = map[string]jsonValue{"name": o.Name}

	meta, unknown, err := decodeMetadata(written)
	if err != nil {
		l.addUndecodable("metadata", manifest.Lookup(o.Node, "metadata").Value, written, func(value jsonValue) jsonValue { return value })
		return
	}
	for _, path := range unknown {
		if strings.Contains(path, "[") {
			l.add(path, "is not a known field: remove it")
		} else {
			l.add(path, unknownField(slices.DeleteFunc(slices.Collect(maps.Keys(meta.SwaggerDoc())), func(name string) bool { return name == "" })))
		}
	}
	meta.Name, meta.Namespace = o.Name, o.Namespace
	meta.Generation, meta.ManagedFields = 1, nil // the API server sets these itself
	for _, invalid := range validation.ValidateObjectMeta(meta, namespaced, validation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		if invalid.Type == field.ErrorTypeRequired {
			l.add(invalid.Field, "is required: add it")
		} else {
			l.add(invalid.Field, fmt.Sprintf("%.600s", invalid.ErrorBody()))
		}
	}
}

func decodeMetadata(metadata jsonValue) (meta *metav1.ObjectMeta, unknownFields []string, err error) {
	meta, _, unknownFields, err = objectmeta.GetObjectMetaWithOptions(
		map[string]jsonValue{"metadata": metadata}, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	return meta, unknownFields, err
}

// addUndecodable finds the values that keep metadata from being decoded, such as a label that YAML reads
// as a number. The decoder's error does not say which label it is, so each value is decoded alone.
// wrap returns metadata that holds nothing but the given value, at path.
func (l *errorList) addUndecodable(path string, node *yaml.Node, value jsonValue, wrap func(jsonValue) jsonValue) {
	decodes := func(value jsonValue) bool {
		_, _, err := decodeMetadata(wrap(value))
		return err == nil
	}
	_, _, err := decodeMetadata(wrap(value))
	if err == nil {
		return
	}
	fields, isMapping := value.(map[string]jsonValue)
	list, isList := value.([]jsonValue)
	// Where the value is of the wrong type, an empty value of each type shows which one is wanted.
	switch {
	case isMapping && decodes(map[string]jsonValue{}):
		for _, written := range manifest.Fields(node) {
			name := written.Key.Value
			if inner, first := fields[name]; first {
				delete(fields, name) // a key that is written twice is checked once
				l.addUndecodable(path+"."+name, written.Value, inner, func(value jsonValue) jsonValue { return wrap(map[string]jsonValue{name: value}) })
			}
		}
	case isList && decodes([]jsonValue{}):
		for i, inner := range list {
			l.addUndecodable(entry(path, i), manifest.Resolve(node.Content[i]), inner, func(value jsonValue) jsonValue { return wrap([]jsonValue{value}) })
		}
	case decodes(map[string]jsonValue{}):
		l.add(path, wrongType(node, "object"))
	case decodes([]jsonValue{}):
		l.add(path, wrongType(node, "array"))
	case decodes("text"):
		l.add(path, wrongType(node, "string"))
	default:
		l.add(path, fmt.Sprintf("cannot be decoded: %.600v", err))
	}
}
