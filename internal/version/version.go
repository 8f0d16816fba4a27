// Package version tells which build a program is.
package version

import "runtime/debug"

// stamped is set by the linker in release builds.
var stamped string

// String returns the release's version or else, as for `go install`, the
// version that Go recorded for the module.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
