package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/shortlink-operator/shortlink/hack/released"
)

// crd is the part of a CustomResourceDefinition that users rely on. Kubernetes' own type is not
// used, so that the schemas are read as the chart's is.
type crd struct {
	Metadata struct{ Name string }
	Spec     struct {
		Scope string
		Names struct {
			Kind, ListKind, Singular string
			ShortNames, Categories   []string
		}
		Versions []crdVersion
	}
}

type crdVersion struct {
	Name                     string
	Served, Storage          bool
	Schema                   struct{ OpenAPIV3Schema schema }
	Subresources             map[string]struct{}
	SelectableFields         []struct{ JSONPath string }
	AdditionalPrinterColumns []struct{ Name, Type string }
}

// compareCRDs checks that the CRDs have only grown.
func compareCRDs(_ context.Context, release, current released.Tree) (problems, error) {
	before, after, err := readBoth(release.Source, current.Source, readCRDs)
	if err != nil {
		return nil, err
	}
	var found problems
	for name, old := range before {
		if now, exists := after[name]; exists {
			found = append(found, diffCRDs(name, old, now)...)
		} else {
			found.add(name, "the CRD was removed")
		}
	}
	return found, nil
}

func diffCRDs(name string, before, after crd) problems {
	var found problems
	oldNames, newNames := before.Spec.Names, after.Spec.Names
	found.addIfChanged(name, "scope", before.Spec.Scope, after.Spec.Scope)
	found.addIfChanged(name, "kind", oldNames.Kind, newNames.Kind)
	found.addIfChanged(name, "list kind", oldNames.ListKind, newNames.ListKind)
	found.addIfChanged(name, "singular name", oldNames.Singular, newNames.Singular)
	found.addRemoved(name, "short name", oldNames.ShortNames, newNames.ShortNames)
	found.addRemoved(name, "category", oldNames.Categories, newNames.Categories)

	for _, old := range before.Spec.Versions {
		subject := name + "/" + old.Name
		i := slices.IndexFunc(after.Spec.Versions, func(v crdVersion) bool { return v.Name == old.Name })
		if i < 0 {
			found.add(subject, "the version was removed")
			continue
		}
		now := after.Spec.Versions[i]
		if old.Served && !now.Served {
			found.add(subject, "the version is no longer served")
		}
		if old.Storage && !now.Storage {
			found.add(subject, "the version is no longer the stored one")
		}
		found.addRemoved(subject, "subresource", sortedKeys(old.Subresources), sortedKeys(now.Subresources))
		found.addRemoved(subject, "selectable field", old.selectableFields(), now.selectableFields())
		found.addRemoved(subject, "column", old.columns(), now.columns())
		found = append(found, diffSchemas(oldNames.Kind, &old.Schema.OpenAPIV3Schema, &now.Schema.OpenAPIV3Schema, true)...)
	}
	return found
}

func (v crdVersion) selectableFields() (paths []string) {
	for _, field := range v.SelectableFields {
		paths = append(paths, field.JSONPath)
	}
	return paths
}

// columns leaves out each column's JSONPath, since the same fact may come to be read from another field.
func (v crdVersion) columns() (columns []string) {
	for _, column := range v.AdditionalPrinterColumns {
		columns = append(columns, fmt.Sprintf("%s (%s)", column.Name, column.Type))
	}
	return columns
}

// readCRDs returns the CRDs of a source tree by name.
func readCRDs(source string) (map[string]crd, error) {
	dir := filepath.Join(source, "config", "crd", "bases")
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	crds := map[string]crd{}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".yaml") {
			definition, err := readYAML[crd](filepath.Join(dir, file.Name()))
			if err != nil {
				return nil, err
			}
			crds[definition.Metadata.Name] = definition
		}
	}
	return crds, nil
}

// readYAML decodes a YAML or JSON file. Both go through the same conversion, which sorts keys and
// drops white space, so equal values have equal JSON text.
func readYAML[T any](path string) (decoded T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return decoded, err
	}
	if err := yaml.Unmarshal(content, &decoded); err != nil {
		return decoded, fmt.Errorf("read %s: %w", path, err)
	}
	return decoded, nil
}
