package lint

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/shortlink-operator/shortlink/config/crd"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// validator checks the objects of one kind against their CRD. It calls the API server's own
// packages, so a field or a rule that is added to a CRD needs no change here.
type validator struct {
	namespaced bool
	// ignoresStatus is true if status is a subresource, which a create cannot set.
	ignoresStatus bool
	schema        *schema.Structural
	openAPI       validation.SchemaValidator
	// rules compiles the CEL rules on first use, since most runs never meet some of the kinds.
	rules func() *cel.Validator
}

// shippedValidators returns a validator for each CRD that is built into the program, by kind.
var shippedValidators = sync.OnceValues(func() (map[string]*validator, error) { return loadValidators(crd.Bases) })

func loadValidators(crds fs.FS) (map[string]*validator, error) {
	paths, err := fs.Glob(crds, "bases/*.yaml")
	if err != nil {
		return nil, err
	}
	validators := map[string]*validator{}
	for _, path := range paths {
		var definition apiextensionsv1.CustomResourceDefinition
		content, err := fs.ReadFile(crds, path)
		if err == nil {
			err = yaml.Unmarshal(content, &definition)
		}
		if err == nil {
			validators[definition.Spec.Names.Kind], err = newValidator(&definition.Spec)
		}
		if err != nil {
			return nil, fmt.Errorf("read the built-in schema %s: %w", path, err)
		}
	}
	return validators, nil
}

func newValidator(definition *apiextensionsv1.CustomResourceDefinitionSpec) (*validator, error) {
	version := definition.Versions[0]
	var properties apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &properties, nil); err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(&properties)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	if err != nil {
		return nil, err
	}
	return &validator{
		namespaced:    definition.Scope == apiextensionsv1.NamespaceScoped,
		ignoresStatus: version.Subresources != nil && version.Subresources.Status != nil,
		schema:        structural,
		openAPI:       openAPI,
		rules:         sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) }),
	}, nil
}

// validate takes an object through the steps of a create in the API server. It returns the object
// with its defaults filled in, and its invalid fields. The API server stops after some of the steps
// if they fail. This goes on, so that one run shows every mistake.
func (v *validator) validate(ctx context.Context, o manifest.Object) (*unstructured.Unstructured, []fieldError) {
	object, invalid := toUnstructured(o.Node)
	if object == nil {
		return nil, invalid
	}
	errs := &errorList{node: o.Node, schema: v.schema, errors: invalid}
	errs.validateMetadata(object, o, v.namespaced)

	content := object.Object
	v.dropStatus(object)
	for _, path := range pruning.PruneWithOptions(content, v.schema, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs.addUnknownField(path)
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, v.schema)
	defaulting.Default(content, v.schema)
	v.dropStatus(object) // the status has a default too

	errs.addOpenAPIErrors(v.openAPI.Validate(content).Errors)
	errs.addDuplicates(listtype.ValidateListSetsAndMaps(nil, v.schema, content))
	failed, _ := v.rules().Validate(ctx, nil, v.schema, content, nil, celconfig.RuntimeCELCostBudget)
	errs.addRuleErrors(v.locate(ctx, object, failed))
	return object, errs.sorted()
}

func (v *validator) dropStatus(object *unstructured.Unstructured) {
	if v.ignoresStatus {
		delete(object.Object, "status")
	}
}

// locate points failed CEL rules at the place to edit. The API server reports a rule where the CRD
// declares it, which is the whole object for a rule about the name, and the whole list for a rule
// about each of its entries.
func (v *validator) locate(ctx context.Context, object *unstructured.Unstructured, failed field.ErrorList) (located field.ErrorList) {
	for _, err := range failed {
		if slices.ContainsFunc(v.schema.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
			return rule.Message == err.Detail && rule.FieldPath == "" && strings.Contains(rule.Rule, "self.metadata.name")
		}) {
			err.Field = "metadata.name"
		}
		if entries := v.failingEntries(ctx, object, err); entries != nil {
			located = append(located, entries...)
		} else {
			located = append(located, err)
		}
	}
	return located
}

// failingEntries returns an error for each entry that breaks a list's rule even as the list's only entry.
func (v *validator) failingEntries(ctx context.Context, object *unstructured.Unstructured, err *field.Error) (entries field.ErrorList) {
	path := strings.Split(err.Field, ".")
	list, _, _ := unstructured.NestedSlice(object.Object, path...)
	rules := *v.rules()
	for _, name := range path {
		rules = rules.Properties[name]
	}
	if rules.Schema == nil || rules.Schema.Type != "array" {
		return nil
	}
	for i := range list {
		failed, _ := rules.Validate(ctx, nil, rules.Schema, list[i:i+1], nil, celconfig.RuntimeCELCostBudget)
		if slices.ContainsFunc(failed, func(alone *field.Error) bool { return alone.Detail == err.Detail }) {
			entries = append(entries, &field.Error{Field: entry(err.Field, i), Detail: err.Detail})
		}
	}
	return entries
}
