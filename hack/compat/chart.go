package main

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/shortlink-operator/shortlink/hack/released"
)

// values is one level of the chart's values.yaml.
type values = map[string]json.RawMessage

// compareChart checks that every value keeps its default, and that the chart's schema accepts all that it did.
func compareChart(_ context.Context, release, current released.Tree) (problems, error) {
	oldChart, newChart := filepath.Join(release.Source, "config", "chart"), filepath.Join(current.Source, "config", "chart")
	before, after, err := readBoth(filepath.Join(oldChart, "values.yaml"), filepath.Join(newChart, "values.yaml"), readYAML[values])
	if err != nil {
		return nil, err
	}
	oldSchema, err := readYAML[schema](filepath.Join(oldChart, "values.schema.json"))
	if err != nil {
		return nil, err
	}
	newSchema, err := readYAML[schema](filepath.Join(newChart, "values.schema.json"))
	if err != nil {
		return nil, err
	}
	return append(diffValues("values.yaml ", before, after, true), diffSchemas("values.schema.json ", &oldSchema, &newSchema, false)...), nil
}

// diffValues reports the values that were removed and, if keepDefaults is set, those whose default changed.
func diffValues(path string, before, after values, keepDefaults bool) problems {
	var found problems
	for key, old := range before {
		subject := path + "." + key
		var oldLevel, newLevel values
		switch now, exists := after[key]; {
		case !exists:
			found.add(subject, "the value was removed")
		case json.Unmarshal(old, &oldLevel) == nil && json.Unmarshal(now, &newLevel) == nil:
			// Requests and limits follow what the programs are measured to need, so their defaults may change.
			found = append(found, diffValues(subject, oldLevel, newLevel, keepDefaults && key != "resources")...)
		case keepDefaults:
			found.addIfChanged(subject, "default", string(old), string(now))
		}
	}
	return found
}
