package main

import "testing"

const crdFile = "config/crd/bases/links.yaml"

const sampleCRD = `
metadata: {name: links.example.test}
spec:
  scope: Namespaced
  names: {kind: Link, shortNames: [sl]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    selectableFields: [{jsonPath: .spec.code}]
    additionalPrinterColumns: [{name: Target, type: string, jsonPath: .spec.target}]
    schema:
      openAPIV3Schema:
        required: [spec]
        properties:
          spec:
            x-kubernetes-validations:
            - {rule: "has(self.target) && self.target != ''", message: write a target}
            properties:
              target: {type: string, description: Where it leads., maxLength: 100}
              code: {type: string, pattern: "^a"}
              status: {type: integer, enum: [301, 302], default: 302}
              aliases: {type: array, minItems: 1, items: {maxLength: 8}}
`

func TestCRDs(t *testing.T) {
	testEdits(t, compareCRDs, files{crdFile: sampleCRD}, map[string]edit{
		"a new field with its own rules": {crdFile, "code: {", "ref: {required: [name], x-kubernetes-validations: [{rule: x}]}\n              code: {", ""},
		"another description":            {crdFile, "Where it leads", "The URL", ""},
		"another message":                {crdFile, "write a target", "give a URL", ""},
		"a higher maximum":               {crdFile, "maxLength: 100", "maxLength: 1000", ""},
		"no minimum":                     {crdFile, "minItems: 1, ", "", ""},
		"a new enum value":               {crdFile, "[301, 302]", "[301, 302, 303]", ""},
		"a field that became optional":   {crdFile, "[spec]", "[]", ""},

		"a removed CRD":              {crdFile, "links.example", "urls.example", "links.example.test: the CRD was removed"},
		"another scope":              {crdFile, "Namespaced", "Cluster", "scope changed from Namespaced to Cluster"},
		"a removed short name":       {crdFile, "[sl]", "[lnk]", "short name sl was removed"},
		"a removed version":          {crdFile, "name: v1", "name: v2", "v1: the version was removed"},
		"a version not served":       {crdFile, "served: true", "served: false", "no longer served"},
		"a version not stored":       {crdFile, "storage: true", "storage: false", "no longer the stored one"},
		"a removed subresource":      {crdFile, "{status: {}}", "{}", "subresource status was removed"},
		"a removed selectable field": {crdFile, ".spec.code", ".spec.target", "selectable field .spec.code was removed"},
		"a removed column":           {crdFile, "name: Target", "name: URL", "column Target (string) was removed"},
		"a removed field":            {crdFile, "code: {", "slug: {", "Link.spec.code: the field was removed"},
		"a removed enum value":       {crdFile, "[301, 302]", "[302]", "Link.spec.status: enum value 301 was removed"},
		"a new enum":                 {crdFile, `"^a"`, `"^a", enum: [a]`, `enum changed from none to ["a"]`},
		"a lower maximum":            {crdFile, "maxLength: 8", "maxLength: 7", "Link.spec.aliases[]: maxLength was tightened from 8 to 7"},
		"a higher minimum":           {crdFile, "minItems: 1", "minItems: 2", "minItems was tightened from 1 to 2"},
		"a new bound":                {crdFile, "minItems: 1", "minItems: 1, maxItems: 5", "maxItems was tightened from none to 5"},
		"a new required field":       {crdFile, "[spec]", "[spec, status]", "Link.status: the field became required"},
		"another type":               {crdFile, "type: integer", "type: string", `type changed from "integer" to "string"`},
		"another default":            {crdFile, "default: 302", "default: 301", "default changed from 302 to 301"},
		"another pattern":            {crdFile, "^a", "^b", `pattern changed from "^a" to "^b"`},
		"a list that became a set":   {crdFile, "type: array", "type: array, x-kubernetes-list-type: set", "x-kubernetes-list-type changed"},
	})
}

func TestCELRules(t *testing.T) {
	const released, refused = "has(self.target) && self.target != ''", "may refuse what the release accepted"
	// The edit replaces the released rule, and adds the fields ref and weight, of which weight has a default.
	const from = `"` + released + `", message: write a target}` + "\n            properties:"
	rule := func(expression, want string) edit {
		const newFields = "\n            properties:\n              ref: {}\n              weight: {default: 1}"
		return edit{crdFile, from, `"` + expression + `"}` + newFields, want}
	}
	testEdits(t, compareCRDs, files{crdFile: sampleCRD}, map[string]edit{
		"the released rule or more":       rule("("+released+") || has(self.ref)", ""),
		"the same in another spelling":    rule("has(self.ref)||has( self.target )&&self.target!=''", ""),
		"a rule about a new field":        rule("!has(self.ref) || !has(self.target)", ""),
		"the released rule and more":      rule(released+" && has(self.code)", refused),
		"a rule about a released field":   rule("!has(self.code) || size(self.code) > 2", refused),
		"a rule about a defaulted field":  rule("!has(self.weight) || has(self.code)", refused),
		"an || that is not the outermost": rule(released+" || has(self.ref) ? false : true", refused),
		"a rule that is not CEL":          rule("has(", "cannot be read"),
		"a first rule on a field":         {crdFile, `"^a"`, `"^a", x-kubernetes-validations: [{rule: self == oldSelf}]`, refused},
		"a rule that now runs on create":  {crdFile, "message: write a target", "optionalOldSelf: true", refused},
	})
}
