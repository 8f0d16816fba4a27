package manifest

import (
	"path/filepath"
	"slices"
)

// IsKustomization reports whether path has the name of a kustomization.
func IsKustomization(path string) bool {
	return slices.Contains(kustomizationNames, filepath.Base(path))
}

// Within reports whether a file is one of roots or lies below one. All the paths must come from Identity.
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
