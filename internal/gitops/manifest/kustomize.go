package manifest

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// source is a file to read, with the changes that the kustomizations which include it make to its objects.
type source struct {
	path                      string
	namespace, prefix, suffix string
	labels                    map[string]string
	// warning is for links and domains, and namespaceWarning for Namespaces.
	warning, namespaceWarning *Problem
	// discovered is true if the file was found by searching a directory. Nobody named it, so it may hold
	// anything.
	discovered bool
}

func (s source) transform(o Object) Object {
	if o.Warning, o.AddedLabels = s.warning, s.labels; o.Kind == "Namespace" {
		o.Name, o.Warning = cmp.Or(s.namespace, o.Name), s.namespaceWarning
	} else if o.Name != "" {
		o.Name, o.Namespace = s.prefix+o.Name+s.suffix, cmp.Or(s.namespace, o.Namespace)
	}
	return o
}

// kustomizationIn returns the path of a directory's kustomization, or "".
func kustomizationIn(directory string) string {
	for _, name := range kustomizationNames {
		if info, err := os.Stat(filepath.Join(directory, name)); err == nil && !info.IsDir() {
			return filepath.Join(directory, name)
		}
	}
	return ""
}

// build follows kustomizations itself. Running kustomize would lose the line numbers, fetch remote bases,
// and take time that grows with the square of the number of objects.
type build struct {
	// used holds the Identity of every file that a kustomization refers to.
	used map[string]bool
	// steps counts the resources that were followed, which MaxFiles limits.
	steps    int
	problems []*Problem
	notes    []*Problem
}

// follow appends the files of the kustomization at path to sources, and applies its namespace, prefix, suffix
// and labels to all of them. Only a component is given any sources, since it also changes the resources of the
// kustomization that uses it. includedBy lists the kustomizations that led here, to detect cycles.
func (b *build) follow(path string, sources []source, includedBy []string) []source {
	if slices.Contains(includedBy, Identity(path)) {
		b.problems = append(b.problems, Position{File: path}.Problemf("includes itself: remove the cycle from its resources"))
		return sources
	}
	includedBy = append(slices.Clip(includedBy), Identity(path))
	var root *yaml.Node
	file, problem := Open(path)
	if problem == nil {
		problem = file.documents(func(document *yaml.Node) { root = cmp.Or(root, document) })
	}
	if problem != nil {
		b.problems = append(b.problems, problem)
		return sources
	}
	for _, entry := range slices.Concat(Items(root, "resources"), Items(root, "bases")) {
		sources = append(sources, b.include(path, entry, nil, includedBy)...)
	}
	for _, entry := range Items(root, "components") {
		sources = b.include(path, entry, sources, includedBy)
	}
	warning, namespaceWarning := b.firstUnfollowed(path, root, "ShortLink", "LinkDomain"), b.firstUnfollowed(path, root, "Namespace")
	added := labelsOf(root)
	namespace, prefix, suffix := Text(root, "namespace"), Text(root, "namePrefix"), Text(root, "nameSuffix")
	for i := range sources {
		s := &sources[i]
		s.namespace, s.prefix, s.suffix, s.warning = cmp.Or(namespace, s.namespace), prefix+s.prefix, s.suffix+suffix, cmp.Or(s.warning, warning)
		if s.namespaceWarning = cmp.Or(s.namespaceWarning, namespaceWarning); len(added) > 0 {
			s.labels = labels.Merge(s.labels, added)
		}
	}
	return sources
}

// labelsOf returns the labels that a kustomization adds. As in kustomize, commonLabels come last.
func labelsOf(root *yaml.Node) map[string]string {
	var fields []Field
	for _, entry := range Items(root, "labels") {
		fields = append(fields, Fields(Lookup(entry, "pairs").Value)...)
	}
	added := map[string]string{}
	for _, field := range append(fields, Fields(Lookup(root, "commonLabels").Value)...) {
		added[field.Key.Value] = field.Value.Value
	}
	return added
}

var remote = regexp.MustCompile(`://|^git@|^github\.com[/:]`)

// include follows one entry of the resources, bases or components of the kustomization at from.
func (b *build) include(from string, entry *yaml.Node, sources []source, includedBy []string) []source {
	at, path := Position{from, entry.Line}, relativeTo(from, entry.Value)
	if b.steps++; b.steps > MaxFiles {
		if b.steps == MaxFiles+1 {
			b.problems = append(b.problems, at.Problemf("brings the resources to more than %d: name a smaller part of the catalog", MaxFiles))
		}
		return sources
	}
	switch info, err := os.Stat(path); {
	case err != nil && remote.MatchString(entry.Value):
		note := at.Problemf("%q is remote, and is not fetched", entry.Value)
		b.notes = append(b.notes, note)
		for i := range sources {
			sources[i].warning, sources[i].namespaceWarning = cmp.Or(sources[i].warning, note), cmp.Or(sources[i].namespaceWarning, note)
		}
	case err != nil:
		b.problems = append(b.problems, at.Problemf("resource %q cannot be read: %v: correct or remove it", entry.Value, err))
	case !info.IsDir():
		b.used[Identity(path)] = true
		return append(sources, source{path: path})
	case kustomizationIn(path) == "":
		b.problems = append(b.problems, at.Problemf("directory %q has no kustomization.yaml: add one, or list its files", entry.Value))
	default:
		b.used[Identity(kustomizationIn(path))] = true
		return b.follow(kustomizationIn(path), sources, includedBy)
	}
	return sources
}

// firstUnfollowed returns a warning for the first patch, replacement or transformer that may change objects of
// the given kinds, or nil. None of those is applied here. It also marks the files that they name as used.
func (b *build) firstUnfollowed(path string, root *yaml.Node, kinds ...string) (first *Problem) {
	for _, field := range []string{"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers"} {
		for _, entry := range Items(root, field) {
			text := cmp.Or(Text(entry, "patch"), entry.Value)
			if name := cmp.Or(Text(entry, "path"), entry.Value); name != "" {
				if file, problem := Open(relativeTo(path, name)); problem == nil {
					b.used[Identity(file.Path)], text = true, string(file.Text)
				}
			}
			if first == nil && mayChange(kinds, field, entry, text) {
				first = Position{path, entry.Line}.Problemf("this entry of %s may change links, and is not followed", field)
			}
		}
	}
	return first
}

func mayChange(kinds []string, field string, entry *yaml.Node, text string) bool {
	switch {
	case field == "transformers":
		return true
	case field == "replacements":
		targets := Items(entry, "targets")
		return len(targets) == 0 || slices.ContainsFunc(targets, func(target *yaml.Node) bool { return selects(kinds, Text(target, "select", "kind")) })
	case Lookup(entry, "target").Key != nil:
		return selects(kinds, Text(entry, "target", "kind"))
	}
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(text, kind) })
}

// selects reports whether the kind in a kustomize selector matches one of kinds. That kind is a
// regular expression, and an empty one matches everything.
func selects(kinds []string, kind string) bool {
	pattern, err := regexp.Compile("^(?:" + cmp.Or(kind, ".*") + ")$")
	return err != nil || slices.ContainsFunc(kinds, pattern.MatchString)
}

func relativeTo(file, relative string) string {
	if filepath.IsAbs(relative) {
		return relative
	}
	return filepath.Join(filepath.Dir(file), filepath.FromSlash(relative))
}

// Identity returns a file's absolute path with symbolic links resolved, so that all paths to one file
// compare equal.
func Identity(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
