package formats

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/formats/plaintext"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// Golink is the export of tailscale/golink, which has one JSON object a line.
const Golink Format = "golink"

type golinkReader struct{}

func (golinkReader) format() Format { return Golink }

func (golinkReader) recognizes(f *file) bool {
	return f.jsonFormat() == Golink
}

func (golinkReader) read(f *file, b *builder) error {
	if err := b.readJSON(f); err != nil {
		return err
	}
	b.note(0, "golink ignores case and hyphens: use a LinkDomain with codeMatching IgnoreCase; a name with hyphens gets an alias without them")
	return nil
}

func (golinkReader) tool() string         { return "golink" }
func (golinkReader) linkFields() []string { return []string{"Short", "Long"} }
func (golinkReader) listFields() []string { return nil }

// pathAction matches the two template actions that {path} can replace.
var pathAction = regexp.MustCompile(`\{\{\s*(QueryEscape\s+)?\.Path\s*\}\}`)

// readLink gives every link a subpathTarget, because golink passes the rest of the path on: to the
// template if the target is one, and otherwise by appending it.
func (golinkReader) readLink(_ *builder, _ int, value json.RawMessage) (e Entry, err error) {
	var link struct{ Short, Long string }
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	link.Short = plaintext.Trim(link.Short)
	spec, long := &e.Link.Spec, plaintext.Trim(link.Long)
	spec.Code, spec.Target = link.Short, pathAction.ReplaceAllString(long, "")
	switch {
	case strings.Contains(spec.Target, "{{"):
		return e, fmt.Errorf("link %.140q has a template that does more than fill in .Path: write it by hand, with target and subpathTarget", link.Short)
	case spec.Target != long:
		spec.SubpathTarget = pathAction.ReplaceAllString(long, target.Placeholder)
	default:
		spec.SubpathTarget = strings.TrimSuffix(long, "/") + "/" + target.Placeholder
	}
	if bare := strings.ReplaceAll(link.Short, "-", ""); bare != link.Short && bare != "" {
		spec.Aliases = []string{bare}
	}
	return e, nil
}
