package lint

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/shortlink-operator/shortlink/config/crd"
)

// schemaErrors returns each Schema finding as its line and its message.
func schemaErrors(report Report) (found []string) {
	for _, f := range report.Findings {
		if f.Reason == ReasonSchema {
			found = append(found, fmt.Sprint(f.Line, ": ", f.Message))
		}
	}
	return found
}

// withOwnerField returns validators for a ShortLink CRD that has a field which no Go code knows:
// spec.owner, with a default, a bound and two CEL rules.
func withOwnerField(t *testing.T) map[string]*validator {
	t.Helper()
	const path = "bases/shortlink.dev_shortlinks.yaml"
	content, err := fs.ReadFile(crd.Bases, path)
	if err != nil {
		t.Fatal(err)
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &definition); err != nil {
		t.Fatal(err)
	}
	properties := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	spec := properties["spec"]
	spec.Properties["owner"] = apiextensionsv1.JSONSchemaProps{
		Type: "string", MaxLength: new(int64(10)), Default: &apiextensionsv1.JSON{Raw: []byte(`"@nobody"`)},
		XValidations: apiextensionsv1.ValidationRules{{Rule: "self.startsWith('@')", Message: "must start with @"}},
	}
	spec.XValidations = append(spec.XValidations, apiextensionsv1.ValidationRule{
		Rule: "!self.listed || self.owner != '@nobody'", FieldPath: ".listed", Message: "a listed link needs an owner",
	})
	properties["spec"] = spec
	if content, err = yaml.Marshal(definition); err != nil {
		t.Fatal(err)
	}
	validators, err := loadValidators(fstest.MapFS{path: {Data: content}})
	if err != nil {
		t.Fatal(err)
	}
	return validators
}

func TestAFieldAndItsRulesNeedOnlyBeInTheCRD(t *testing.T) {
	validators := withOwnerField(t)
	for fields, want := range map[string]string{
		"  owner: '@ada'\n  listed: true\n": "",
		"  owner: ada\n":                    "7: spec.owner: must start with @",
		"  owner: '@adalovelace'\n":         "7: spec.owner: has 12 characters, and 10 are allowed: shorten it",
		"  owner: no\n":                     "7: spec.owner: must be a string, and YAML reads no as a boolean: put it in quotes",
		"  code: a\n  listed: true\n":       "8: spec.listed: a listed link needs an owner",
	} {
		report, err := check(t.Context(), validators, []string{"-"}, strings.NewReader(head+fields), "default", nil)
		if got := strings.Join(schemaErrors(report), "\n"); err != nil || got != want {
			t.Errorf("%q gives %q (%v), want %q", fields, got, err, want)
		}
	}
	if got := schemaErrors(run(t, head+"  code: a\n  listed: true\n")); got != nil {
		t.Errorf("the shipped CRD has no such rule, and gives %q", got)
	}
}

func TestEachSchemaErrorSaysWhatToWrite(t *testing.T) {
	metadata := func(lines string) string { return strings.Replace(head, "  name: p\n", lines, 1) }
	const domain = "apiVersion: shortlink.dev/v1\nkind: LinkDomain\nmetadata:\n  name: %s\nspec:\n  url: https://go.test\n%s"
	for text, want := range map[string][]string{
		head + "  code: ''\n":                                 {"7: spec.code: needs at least 1 characters"},
		head + "  code: {a: b}\n":                             {"7: spec.code: must be of type string, not object"},
		head + "  code: [a]\n":                                {"7: spec.code: must be of type string, not array"},
		head + "  startTime: [a]\n":                           {"7: spec.startTime: must be of type string, not array"},
		strings.Replace(head, " https://example.com/", "", 1): {"6: spec.target: is required: write the URL that the link leads to"},
		head + "  aliases: [a, a]\n":                          {"7: spec.aliases[1]: is in the list twice"},
		head + "  aliases: [a, null]\n":                       {"7: spec.aliases[1]: must be of type string, not null"},
		head + "  cacheSeconds: 1.5\n":                        {"7: spec.cacheSeconds: must be a whole number, not 1.5"},
		head + "  cacheSeconds: -1\n":                         {"7: spec.cacheSeconds: must be at least 0"},
		head + "  cacheSeconds: 4000000000\n":                 {"7: spec.cacheSeconds: must be at most 31536000"},
		head + "  queryPolicy: merge\n":                       {`7: spec.queryPolicy: cannot be "merge": write one of ["Merge" "Override" "Drop"]`},
		head + "  variants:\n  - percent: 5\n":                {"8: spec.variants[0].target: is required"},
		head + "  variants:\n  - {percent: x, target: 'x:y'}": {"8: spec.variants[0].percent: must be of type integer, not string"},
		head + "spec.code: a\n":                               {"5: spec.code: is not a known field: write one of apiVersion, kind"},
		head + "status: {code: 007, other: 1}\n":              nil,
		head + "  cod: a\n  listed: 1\n  code: a b\n": {
			"7: spec.cod: is not a known field: write one of aliases, cacheSeconds, code,", "8: spec.listed: must be of type boolean", "9: spec.code: may hold only letters",
		},

		metadata("  name: 007\n"):                               {"4: metadata.name: must be a string, and YAML reads 007 as a number"},
		metadata("  generateName: p\n"):                         {"3: metadata.name: is required"},
		metadata("  name: p\n  label: {a: b}\n"):                {"5: metadata.label: is not a known field: write one of annotations,"},
		metadata("  name: p\n  labels: [a]\n"):                  {"5: metadata.labels: must be of type object, not array"},
		metadata("  name: p\n  labels:\n    a: b\n    y2: 1\n"): {"7: metadata.labels.y2: must be a string, and YAML reads 1 as a number"},
		metadata("  name: p\n  creationTimestamp: today\n"):     {"5: metadata.creationTimestamp: cannot be decoded: parsing time"},

		fmt.Sprintf(domain, strings.Repeat("d", 201), ""):               {"4: metadata.name: the name may have at most 200 characters"},
		fmt.Sprintf(domain, "d", "  codes: {strategy: KeyedMD5}\n"):     {"7: spec.codes.hashKey: is required: the KeyedMD5 strategy needs a hashKey"},
		fmt.Sprintf(domain, "d", "  sharedPrefixes:\n  - a\n  - b/c\n"): {"9: spec.sharedPrefixes[1]: a shared prefix is one segment"},

		head + "  aliases: &a [*a]\n":                                         {"5: spec: is nested more than 100 levels deep"},
		head + "  aliases: [" + strings.Repeat("1,", maxListEntries) + "1]":   {"7: spec.aliases: brings the object's lists to more than 10000"},
		head + "  description: " + strings.Repeat("a", maxObjectBytes) + "\n": {"3: metadata: the object is larger than the 1.5 MiB"},
	} {
		if got := schemaErrors(run(t, text)); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%.300q gives %q, want %q", text, got, want)
		}
	}
}
