package lint

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/shortlink-operator/shortlink/config/crd"
)

// schema is the part of OpenAPI that the CRDs use. It is read strictly, so a
// keyword that is new to them fails every test until it is checked here too.
type schema struct {
	Type                 string             `json:"type"`
	Format               string             `json:"format"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Items                *schema            `json:"items"`
	Required             []string           `json:"required"`
	Default              json.RawMessage    `json:"default"`
	Enum                 []json.RawMessage  `json:"enum"`
	Pattern              *regexp.Regexp     `json:"pattern"`
	MinLength            int                `json:"minLength"`
	MaxLength            int                `json:"maxLength"`
	MinItems             int                `json:"minItems"`
	MaxItems             int                `json:"maxItems"`
	Minimum              *float64           `json:"minimum"`
	Maximum              *float64           `json:"maximum"`
	ListType             string             `json:"x-kubernetes-list-type"`
	Rules                []rule             `json:"x-kubernetes-validations"`

	Description string   `json:"description"`
	MapType     string   `json:"x-kubernetes-map-type"`
	ListMapKeys []string `json:"x-kubernetes-list-map-keys"`
}

// rule is a CEL rule. Its twin in Go is in rules.go.
type rule struct {
	Rule      string `json:"rule"`
	Message   string `json:"message"`
	FieldPath string `json:"fieldPath"`
	Reason    string `json:"reason"`

	// holds is set for a rule on a string.
	holds func(string) bool
}

// shippedSchemas returns the schema of each kind.
var shippedSchemas = sync.OnceValues(loadSchemas)

func loadSchemas() (map[string]*schema, error) {
	paths, err := fs.Glob(crd.Bases, "bases/*.yaml")
	if err != nil {
		return nil, err
	}
	schemas := map[string]*schema{}
	for _, path := range paths {
		var definition struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Schema struct{ OpenAPIV3Schema json.RawMessage }
				}
			}
		}
		root := &schema{}
		content, err := crd.Bases.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(content, &definition)
		}
		if err == nil {
			err = yaml.UnmarshalStrict(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, root)
		}
		if err != nil {
			return nil, fmt.Errorf("read the built-in schema %s: %w", path, err)
		}
		// A create ignores the status.
		root.Properties["metadata"], root.Properties["status"] = metadataSchema, unchecked
		root.compile()
		schemas[definition.Spec.Names.Kind] = root
	}
	return schemas, nil
}

func (s *schema) compile() {
	for i := range s.Rules {
		s.Rules[i].holds = compileTextRule(s.Rules[i].Rule)
	}
	for _, property := range s.Properties {
		property.compile()
	}
	if s.Items != nil {
		s.Items.compile()
	}
}

var (
	unchecked  = &schema{}
	someText   = &schema{Type: "string"}
	textByName = &schema{Type: "object", AdditionalProperties: someText}

	// metadataSchema is what a CRD leaves to the API server.
	metadataSchema = &schema{Type: "object", Required: []string{"name"}, Properties: map[string]*schema{
		"name": someText, "namespace": someText, "generateName": someText, "labels": textByName, "annotations": textByName,
		"finalizers": {Type: "array", Items: someText}, "ownerReferences": unchecked, "managedFields": unchecked,
		"uid": unchecked, "resourceVersion": unchecked, "generation": unchecked, "selfLink": unchecked,
		"creationTimestamp": unchecked, "deletionTimestamp": unchecked, "deletionGracePeriodSeconds": unchecked,
	}}
)
