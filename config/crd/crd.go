// Package crd holds the shipped CustomResourceDefinitions, for programs that judge manifests with no cluster.
package crd

import "embed"

// Bases has one file for each kind, under bases/.
//
//go:embed bases/*.yaml
var Bases embed.FS
