package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Object is a document, or an item of a list, that is a Namespace or is meant to be of this project's kinds.
type Object struct {
	Position
	// Index counts the objects of the file from 0, since JSON may have them all on one line.
	Index int
	Node  *yaml.Node
	Kind  string
	// Name and Namespace are what kustomize makes of them. Namespace may be empty.
	Name, Namespace string
	// Doubt, if set, says why kustomize may build something else.
	Doubt *Problem
}

var syntaxLine = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// Objects visits the file's objects, one document at a time, and stops at the first syntax error.
func (f *File) Objects(visit func(Object)) *Problem {
	index := 0
	return f.documents(func(document *yaml.Node) {
		nodes := []*yaml.Node{document}
		if strings.HasSuffix(Text(document, "kind"), "List") && Lookup(document, "items").Key != nil {
			nodes = Items(document, "items")
		}
		for _, node := range nodes {
			if kind := Text(node, "kind"); concerns(Text(node, "apiVersion"), kind) || kind == "" && isGarbled(node) {
				visit(Object{
					Position: Position{f.Path, node.Line}, Index: index, Node: node, Kind: kind,
					Name: Text(node, "metadata", "name"), Namespace: Text(node, "metadata", "namespace"),
				})
				index++
			}
		}
	})
}

// concerns is generous, so that a slip in either field is reported and not skipped.
func concerns(apiVersion, kind string) bool {
	switch strings.ToLower(kind) {
	case "shortlink", "linkdomain", "codeclaim":
		return true
	}
	return strings.HasPrefix(apiVersion, v1.GroupVersion.Group) || apiVersion == "v1" && kind == "Namespace"
}

// isGarbled spots a manifest that a stray line above it, such as a // comment, has turned into a key or a string.
func isGarbled(node *yaml.Node) bool {
	if len(node.Content) > 0 {
		node = node.Content[0]
	}
	return strings.Contains(node.Value, "apiVersion") && strings.Contains(node.Value, v1.GroupVersion.Group)
}

func (f *File) documents(visit func(*yaml.Node)) *Problem {
	decoder := yaml.NewDecoder(bytes.NewReader(jsonAsYAML(f.Text)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			line, cause := 1, err.Error()
			if match := syntaxLine.FindStringSubmatch(cause); match != nil {
				line, _ = strconv.Atoi(match[1])
				cause = match[2]
			}
			return Position{f.Path, max(line, 1)}.Problemf(
				"is not valid YAML: %s: check the indentation (plain spaces only: no tabs or no-break spaces) and quotes here and on the next line, or render a template first", cause)
		}
		for _, node := range document.Content {
			visit(node)
		}
	}
}
