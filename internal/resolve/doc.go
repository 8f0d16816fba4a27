// Package resolve decides what a short URL means. It holds these rules:
//
//   - Lookup says which code a path asks for (path.go).
//   - Code says whether a code is served and, if it is not, why (standing.go).
//   - BlockOfLink and its relatives say what a block stops (blocks.go).
//   - PublicOf says what a person without credentials may see of a link (public.go).
//
// The redirector, the REST API, `kubectl shortlink expand` and lint all call these functions, so
// they cannot disagree. The package does no I/O and reads no clock: each caller passes in the
// objects that it has, through the Catalog interface.
package resolve
