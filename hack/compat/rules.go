package main

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
)

// celRule is a validation rule of a CRD, without its message, which is free to change.
type celRule struct {
	Rule            string `json:"rule"`
	OptionalOldSelf bool   `json:"optionalOldSelf"`
}

// diffRules reports the CEL rules of a node that might refuse an object that the release accepted.
//
// Whether one expression implies another cannot be decided in general, so a rule passes only in two
// forms, each of which is safe by construction:
//
//	RELEASED || anything               a rule that the release had on this node, or that rule loosened
//	!has(self.NEW) || anything         a rule about a field that the release did not have
//
// Any looser rule can be written in the first form, so there is no list of exceptions.
func diffRules(path string, before, after *schema) problems {
	var found problems
	for _, rule := range after.Rules {
		if slices.Contains(before.Rules, rule) {
			continue
		}
		terms, err := alternatives(rule.Rule)
		if err != nil {
			found.add(path, fmt.Sprintf("the rule `%s` cannot be read: %v", rule.Rule, err))
		} else if !loosensReleasedRule(rule, terms, before) && !appliesOnlyToNewField(terms, before, after) {
			found.add(path, fmt.Sprintf("the rule `%s` may refuse what the release accepted: "+
				"write it as `RELEASED_RULE || ...` or as `!has(self.NEW_FIELD) || ...`", rule.Rule))
		}
	}
	return found
}

func loosensReleasedRule(rule celRule, terms []string, before *schema) bool {
	return slices.ContainsFunc(before.Rules, func(old celRule) bool {
		oldTerms, err := alternatives(old.Rule)
		isDropped := func(term string) bool { return !slices.Contains(terms, term) }
		return err == nil && old.OptionalOldSelf == rule.OptionalOldSelf && !slices.ContainsFunc(oldTerms, isDropped)
	})
}

func appliesOnlyToNewField(terms []string, before, after *schema) bool {
	if before.keepsUndeclaredFields() {
		return false
	}
	for name, field := range after.Properties {
		// A default would put the new field into old objects too.
		isNew := before.Properties[name] == nil && field.keywords["default"] == nil
		if isNew && slices.Contains(terms, "!has(self."+name+")") {
			return true
		}
	}
	return false
}

// alternatives splits an expression at its outermost || operators, and returns each part in a
// standard spelling, so that spaces and redundant parentheses make no difference.
func alternatives(expression string) ([]string, error) {
	celParser, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil, err
	}
	parsed, issues := celParser.Parse(common.NewTextSource(expression))
	if len(issues.GetErrors()) > 0 {
		return nil, fmt.Errorf("invalid CEL: %s", issues.GetErrors()[0].Message)
	}
	var terms []string
	for pending := []ast.Expr{parsed.Expr()}; len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; next.Kind() == ast.CallKind && next.AsCall().FunctionName() == operators.LogicalOr {
			pending = append(pending, next.AsCall().Args()...)
			continue
		}
		term, err := parser.Unparse(pending[0], parsed.SourceInfo())
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}
