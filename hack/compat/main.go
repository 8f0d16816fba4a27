// Command compat compares the working tree with every release in hack/released, and fails if
// something that a release offered is gone or has changed: an exported Go name, a command or flag,
// a metric, a chart value, or a part of a CRD. Additions are always accepted, and so are the changes
// that accepted.go lists.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/shortlink-operator/shortlink/hack/released"
	"github.com/shortlink-operator/shortlink/hack/toolcache"
)

// check compares one kind of public interface, and returns a line for each incompatible change.
type check struct {
	name    string
	compare func(ctx context.Context, release, current released.Tree) (problems, error)
}

var checks = []check{
	{"Go API", compareGoAPI},
	{"commands and flags", compareCommands},
	{"metrics", compareMetrics},
	{"chart values", compareChart},
	{"CRDs", compareCRDs},
}

var (
	errIncompatible = errors.New(`restore what is listed above; docs/release.md has the rules, under "Compatibility"`)
	errUnusedEntry  = errors.New("an accepted change matches nothing: remove it from hack/compat/accepted.go, or correct its text")
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) > 1 {
		return errors.New("this command takes no arguments")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	checkout, err := toolcache.Checkout()
	if err != nil {
		return err
	}
	// The folder is kept between runs, so that Go links the programs again only if they have changed.
	current := released.Tree{Source: checkout, Bin: filepath.Join(checkout, "bin", "compat")}
	for _, commit := range released.Commits {
		release, err := released.Build(ctx, checkout, commit)
		if released.MaySkip(err) {
			fmt.Println("Skipping a comparison, because", err)
			continue
		} else if err != nil {
			return err
		}
		if err := current.Compile(ctx); err != nil {
			return err
		}
		fmt.Printf("Compared with release %s:\n", commit.Short())
		if err := runChecks(ctx, os.Stdout, checks, acceptedChanges[commit], release, current); err != nil {
			return err
		}
	}
	return nil
}

// runChecks prints the result of every check. It returns errIncompatible if any found a problem that
// is not accepted, and errUnusedEntry if an accepted change was not found.
func runChecks(ctx context.Context, out io.Writer, checks []check, accepted []acceptedChange, release, current released.Tree) error {
	var result error
	var matched []acceptedChange
	for _, check := range checks {
		found, err := check.compare(ctx, release, current)
		if err != nil {
			return fmt.Errorf("compare the %s: %w", check.name, err)
		}
		found, excused := found.without(accepted)
		matched = append(matched, excused...)
		if len(found) == 0 {
			fmt.Fprintf(out, "  ok    %s\n", check.name)
		} else {
			result = errIncompatible
			fmt.Fprintf(out, "  FAIL  %s\n", check.name)
		}
		for _, problem := range slices.Sorted(slices.Values(found)) {
			fmt.Fprintf(out, "          %s\n", problem)
		}
		for _, change := range excused {
			fmt.Fprintf(out, "          accepted: %s\n            %s\n", change.problem, change.reason)
		}
	}
	for _, change := range accepted {
		if !slices.Contains(matched, change) {
			result = errors.Join(result, fmt.Errorf("%w: %q", errUnusedEntry, change.problem))
		}
	}
	return result
}

// problems are incompatible changes, each as a line that names the thing and says what happened to it.
type problems []string

func (p *problems) add(subject, change string) { *p = append(*p, subject+": "+change) }

// without returns the problems that are not accepted, and the accepted changes that matched the others.
func (p problems) without(accepted []acceptedChange) (remaining problems, matched []acceptedChange) {
	for _, problem := range p {
		if i := slices.IndexFunc(accepted, func(change acceptedChange) bool { return change.problem == problem }); i >= 0 {
			matched = append(matched, accepted[i])
		} else {
			remaining = append(remaining, problem)
		}
	}
	return remaining, matched
}

// addIfChanged records a property whose value differs from the release's. An empty value is an absent one.
func (p *problems) addIfChanged(subject, property, before, after string) {
	if before != after {
		p.add(subject, fmt.Sprintf("%s changed from %s to %s", property, orNone(before), orNone(after)))
	}
}

// addRemoved records each entry of before that after lacks.
func (p *problems) addRemoved(subject, kind string, before, after []string) {
	for _, entry := range before {
		if !slices.Contains(after, entry) {
			p.add(subject, fmt.Sprintf("%s %s was removed", kind, entry))
		}
	}
}

func orNone(value string) string {
	if value == "" {
		return "none"
	}
	return value
}

// readBoth reads the same thing from the release and from the working tree. It refuses a release in
// which nothing was found, since comparing with nothing could never fail.
func readBoth[T any](release, current string, read func(string) (map[string]T, error)) (before, after map[string]T, err error) {
	if before, err = read(release); err != nil {
		return nil, nil, err
	}
	if len(before) == 0 {
		return nil, nil, fmt.Errorf("found nothing to compare in %s: teach hack/compat that release's layout", release)
	}
	after, err = read(current)
	return before, after, err
}

func sortedKeys[T any](entries map[string]T) []string { return slices.Sorted(maps.Keys(entries)) }
