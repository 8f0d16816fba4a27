package main

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/shortlink-operator/shortlink/hack/released"
)

const prometheusPackage = "github.com/prometheus/client_golang/prometheus"

var metricLiteral = regexp.MustCompile("^[\"`](shortlink_[a-z0-9_]+)[\"`]$")

// compareMetrics compares the names of the metrics. It reads them from the source, because a server
// registers most of them only once it has reached a cluster. Their types and labels are compared
// by the upgrade suite, which has one.
func compareMetrics(ctx context.Context, release, current released.Tree) (problems, error) {
	before, after, err := readBoth(release.Source, current.Source, func(source string) (map[string]bool, error) {
		return metricNames(ctx, source)
	})
	if err != nil {
		return nil, err
	}
	var found problems
	found.addRemoved("shortlink", "metric", sortedKeys(before), sortedKeys(after))
	return found, nil
}

// metricNames returns the string literals that are a whole metric name, from those packages of the
// shortlink program that use the Prometheus client. Comments, tests and unused packages do not count.
func metricNames(ctx context.Context, source string) (map[string]bool, error) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	program, err := loadPackages(ctx, source, mode, "./cmd/shortlink")
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for pkg := range packages.Postorder(program) {
		if pkg.Module == nil || !pkg.Module.Main || !usesPrometheus(pkg) {
			continue
		}
		for _, path := range pkg.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok {
					if match := metricLiteral.FindStringSubmatch(literal.Value); match != nil {
						names[match[1]] = true
					}
				}
			}
		}
	}
	return names, nil
}

func usesPrometheus(pkg *packages.Package) bool {
	for path := range pkg.Imports {
		if strings.HasPrefix(path, prometheusPackage) {
			return true
		}
	}
	return false
}
