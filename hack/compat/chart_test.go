package main

import "testing"

const (
	chartValues = "config/chart/values.yaml"
	chartSchema = "config/chart/values.schema.json"
)

func TestChart(t *testing.T) {
	chart := files{
		chartValues: "api: {replicas: 2, labels: {}, ports: [80], resources: {memory: 1Gi}}",
		chartSchema: `{
			"additionalProperties": false,
			"properties": {"labels": {"$ref": "#/definitions/strings"}, "affinity": {"type": "object"}},
			"definitions": {"strings": {"additionalProperties": {"type": "string"}}}}`,
	}
	testEdits(t, compareChart, chart, map[string]edit{
		"a new value":           {chartValues, "replicas", "enabled: true, replicas", ""},
		"another memory limit":  {chartValues, "1Gi", "2Gi", ""},
		"a removed limit":       {chartValues, "memory", "cpu", ".api.resources.memory: the value was removed"},
		"a renamed value":       {chartValues, "labels", "podLabels", ".api.labels: the value was removed"},
		"another default":       {chartValues, "replicas: 2", "replicas: 3", ".api.replicas: default changed from 2 to 3"},
		"another default list":  {chartValues, "[80]", "[443]", ".api.ports: default changed from [80] to [443]"},
		"a map that is a list":  {chartValues, "labels: {}", "labels: []", ".api.labels: default changed from {} to []"},
		"a new property":        {chartSchema, `"affinity"`, `"url": {"type": "string"}, "affinity"`, ""},
		"an inlined definition": {chartSchema, `"$ref": "#/definitions/strings"`, `"additionalProperties": {"type": "string"}`, ""},
		"a renamed property":    {chartSchema, `"affinity"`, `"placement"`, ".affinity: the field was removed"},
		"a tighter definition":  {chartSchema, `"string"}`, `"string", "maxLength": 9}`, ".labels.*: maxLength was tightened from none to 9"},
		"a closed object":       {chartSchema, `"object"`, `"object", "additionalProperties": false`, ".affinity.*: no value is accepted"},
		"a type in an open object": {
			chartSchema, `"object"`, `"object", "properties": {"zone": {"type": "string"}}`, ".affinity.zone: type changed from none",
		},
	})
}
