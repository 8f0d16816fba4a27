package pin

import (
	"path/filepath"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// reachOf returns the identities of the files and directories that a run may change.
// A kustomization stands for the directory that holds it.
func reachOf(paths []string) map[string]bool {
	reach := map[string]bool{}
	for _, path := range paths {
		if manifest.IsKustomization(path) {
			path = filepath.Dir(path)
		}
		reach[manifest.Identity(path)] = true
	}
	return reach
}
