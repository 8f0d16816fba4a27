package manifest

import (
	"path/filepath"
	"slices"
)

// IsKustomization reports whether path has the name of a kustomization.
func IsKustomization(path string) bool {
	return slices.Contains(kustomizationNames, filepath.Base(path))
}

// Within reports whether an Identity is one of roots, or lies under one.
func Within(roots map[string]bool, identity string) bool {
	for !roots[identity] {
		parent := filepath.Dir(identity)
		if parent == identity {
			return false
		}
		identity = parent
	}
	return true
}
