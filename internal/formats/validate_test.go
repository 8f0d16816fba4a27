package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/config/crd"
	"github.com/shortlink-operator/shortlink/internal/gitops/lint"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

const someTarget = "https://a.test/"

// specSchema returns the schema of a link's spec, from the generated CRD.
func specSchema(t *testing.T) apiextensionsv1.JSONSchemaProps {
	t.Helper()
	content, err := crd.Bases.ReadFile("bases/shortlink.dev_shortlinks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &definition); err != nil {
		t.Fatal(err)
	}
	return definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
}

// linkWith returns a link with the given spec, and gives it a target if it has none.
func linkWith(spec v1.ShortLinkSpec) *v1.ShortLink {
	if spec.Target == "" && spec.TargetRef == nil {
		spec.Target = someTarget
	}
	return &v1.ShortLink{TypeMeta: typeMeta("ShortLink"), ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: spec}
}

// importProblems writes a spec as a row of CSV, and returns the problems that import finds in it.
func importProblems(t *testing.T, spec v1.ShortLinkSpec) []Remark {
	t.Helper()
	var file strings.Builder
	if err := WriteCSV(&file, []*v1.ShortLink{linkWith(spec)}); err != nil {
		t.Fatal(err)
	}
	c, err := read(file.String(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return c.Problems
}

// schemaErrors returns the messages with which the API server's validation refuses a spec.
func schemaErrors(t *testing.T, spec v1.ShortLinkSpec) (messages []string) {
	t.Helper()
	text, err := json.Marshal(linkWith(spec))
	if err != nil {
		t.Fatal(err)
	}
	report, err := lint.Run(t.Context(), []string{manifest.Stdin}, bytes.NewReader(text), "default", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range report.Findings {
		if finding.Reason == lint.ReasonSchema {
			messages = append(messages, finding.Message)
		}
	}
	return messages
}

func codesOf(n int) []string {
	codes := make([]string, n)
	for i := range codes {
		codes[i] = "c" + strconv.Itoa(i)
	}
	return codes
}

func urlOf(length int) string { return someTarget + strings.Repeat("a", length-len(someTarget)) }

func rulesOf(n int, target string) []v1.Rule {
	return slices.Repeat([]v1.Rule{{When: v1.Match{Countries: []string{"DE"}}, Target: target}}, n)
}

func variantsOf(percents ...int32) (variants []v1.Variant) {
	for _, percent := range percents {
		variants = append(variants, v1.Variant{Percent: percent, Target: someTarget})
	}
	return variants
}

// setSize has a function for each field that the CRD bounds. It gives the field n characters, n
// entries or the value n.
var setSize = map[string]func(spec *v1.ShortLinkSpec, n int){
	"target":         func(s *v1.ShortLinkSpec, n int) { s.Target = urlOf(n) },
	"subpathTarget":  func(s *v1.ShortLinkSpec, n int) { s.SubpathTarget = urlOf(n) },
	"fallbackTarget": func(s *v1.ShortLinkSpec, n int) { s.FallbackTarget = urlOf(n) },
	"domain":         func(s *v1.ShortLinkSpec, n int) { s.Domain = strings.Repeat("a", n) },
	"code":           func(s *v1.ShortLinkSpec, n int) { s.Code = strings.Repeat("é", n) },
	"description":    func(s *v1.ShortLinkSpec, n int) { s.Description = strings.Repeat("é", n) },
	"aliases":        func(s *v1.ShortLinkSpec, n int) { s.Aliases = codesOf(n) },
	"retiredCodes":   func(s *v1.ShortLinkSpec, n int) { s.RetiredCodes = codesOf(n) },
	"cacheSeconds":   func(s *v1.ShortLinkSpec, n int) { s.CacheSeconds = new(int32(n)) },
	"rules":          func(s *v1.ShortLinkSpec, n int) { s.Rules = rulesOf(n, someTarget) },
	"variants":       func(s *v1.ShortLinkSpec, n int) { s.Variants = variantsOf(make([]int32, n)...) },
}

func TestMaxAliasesIsTheLimitInTheCRD(t *testing.T) {
	if limit := *specSchema(t).Properties["aliases"].MaxItems; limit != v1.MaxAliases {
		t.Errorf("the CRD allows %d aliases, and v1.MaxAliases is %d", limit, v1.MaxAliases)
	}
}

func TestImportHasTheBoundsOfTheCRD(t *testing.T) {
	for name, field := range specSchema(t).Properties {
		// allowed says, for the sizes on both sides of each bound, whether the CRD accepts them.
		allowed := map[int]bool{}
		for _, most := range []*int64{field.MaxItems, field.MaxLength} {
			if most != nil {
				allowed[int(*most)], allowed[int(*most)+1] = true, false
			}
		}
		if most := field.Maximum; most != nil {
			allowed[int(*most)], allowed[int(*most)+1] = true, false
		}
		if least := field.Minimum; least != nil {
			allowed[int(*least)], allowed[int(*least)-1] = true, false
		}
		if name == "tags" {
			continue // A tag that does not fit goes into an annotation.
		}
		if bounded, listed := len(allowed) > 0, setSize[name] != nil; bounded != listed {
			t.Errorf("spec.%s: setSize must list exactly the fields that the CRD bounds, and validate.go must check them", name)
			continue
		}
		for size, want := range allowed {
			var spec v1.ShortLinkSpec
			setSize[name](&spec, size)
			if problems := importProblems(t, spec); (len(problems) == 0) != want {
				t.Errorf("spec.%s of size %d: the CRD allows it: %t, and import finds %v", name, size, want, problems)
			}
		}
	}
}

func TestImportHasTheEnumsOfTheCRD(t *testing.T) {
	fields := specSchema(t).Properties
	for status := int32(100); status < 600; status++ {
		want := slices.ContainsFunc(fields["statusCode"].Enum, func(value apiextensionsv1.JSON) bool { return string(value.Raw) == fmt.Sprint(status) })
		if problems := importProblems(t, v1.ShortLinkSpec{StatusCode: status}); (len(problems) == 0) != want {
			t.Errorf("status %d: the CRD allows it: %t, and import finds %v", status, want, problems)
		}
	}
	for _, value := range fields["queryPolicy"].Enum {
		policy := v1.QueryPolicy(strings.Trim(string(value.Raw), `"`))
		if problems := importProblems(t, v1.ShortLinkSpec{QueryPolicy: policy}); len(problems) > 0 {
			t.Errorf("the CRD allows queryPolicy %s, and import finds %v", policy, problems)
		}
	}
}

// The rules on a single code or target are left to api/v1/agreement_test.go, since import takes them
// from package route.
func TestImportHasTheCRDsRulesAboutSeveralValues(t *testing.T) {
	second := func(n int64) *metav1.Time { return new(metav1.NewTime(time.Unix(n, 0))) }
	longest := rulesOf(v1.MaxTargetBytes/v1.MaxTargetLength-1, urlOf(v1.MaxTargetLength))
	var refusals []string
	for name, spec := range map[string]v1.ShortLinkSpec{
		"a window of a second":       {StartTime: second(1), ExpirationTime: second(2)},
		"an empty window":            {StartTime: second(1), ExpirationTime: second(1)},
		"100 percent":                {Variants: variantsOf(60, 40)},
		"101 percent":                {Variants: variantsOf(60, 41)},
		"a negative percent":         {Variants: variantsOf(-1)},
		"a target and a reference":   {Target: someTarget, TargetRef: &v1.TargetRef{Kind: v1.KindIngress, Name: "a"}},
		"a whole reference":          {TargetRef: &v1.TargetRef{Kind: v1.KindHTTPRoute, Name: "a", Host: "a.test", Scheme: "http", Path: "/" + strings.Repeat("é", 2047)}},
		"a path too long":            {TargetRef: &v1.TargetRef{Kind: v1.KindIngress, Name: "a", Path: "/" + strings.Repeat("é", 2048)}},
		"a path with two slashes":    {TargetRef: &v1.TargetRef{Kind: v1.KindIngress, Name: "a", Path: "//a"}},
		"a wildcard host":            {TargetRef: &v1.TargetRef{Kind: v1.KindIngress, Name: "a", Host: "*.a.test"}},
		"another kind":               {TargetRef: &v1.TargetRef{Kind: "Service", Name: "a"}},
		"an alias twice":             {Aliases: []string{"a", "a"}},
		"a retired code twice":       {RetiredCodes: []string{"a", "a"}},
		"the most bytes of targets":  {Rules: longest, Target: urlOf(v1.MaxTargetLength - 100), FallbackTarget: urlOf(100)},
		"a byte of targets too many": {Rules: longest, Target: urlOf(v1.MaxTargetLength - 100), FallbackTarget: urlOf(101)},
	} {
		refused := schemaErrors(t, spec)
		if problems := importProblems(t, spec); (len(problems) > 0) != (len(refused) > 0) {
			t.Errorf("%s: the CRD finds %q, and import finds %v", name, refused, problems)
		}
		refusals = append(refusals, refused...)
	}

	schema := specSchema(t)
	rules := schema.XValidations
	for _, field := range schema.Properties {
		if field.Type == "array" {
			rules = append(rules, field.XValidations...)
		}
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(refusals, func(message string) bool { return strings.HasSuffix(message, rule.Message) }) {
			t.Errorf("no case breaks the rule %q: add one, and check the rule in validate.go", rule.Message)
		}
	}
}
