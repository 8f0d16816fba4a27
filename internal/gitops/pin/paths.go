package pin

import (
	"path/filepath"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// editablePaths returns the files and directories that a run may change, each as its manifest.Identity.
// Naming a kustomization allows changes in the directory that holds it.
func editablePaths(paths []string) map[string]bool {
	editable := map[string]bool{}
	for _, path := range paths {
		if manifest.IsKustomization(path) {
			path = filepath.Dir(path)
		}
		editable[manifest.Identity(path)] = true
	}
	return editable
}
