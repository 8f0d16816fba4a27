// Package crd embeds the CustomResourceDefinitions, so that a program can validate manifests without a
// cluster.
package crd

import "embed"

// Bases has one file for each kind, under bases/.
//
//go:embed bases/*.yaml
var Bases embed.FS
