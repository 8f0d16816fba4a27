package formats

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/target"
)

var pathAction = regexp.MustCompile(`\{\{\s*(QueryEscape\s+)?\.Path\s*\}\}`)

// golinkEntry reads a line of tailscale/golink's export.
func golinkEntry(value json.RawMessage) (e Entry, err error) {
	var link struct{ Short, Long string }
	if err := json.Unmarshal(value, &link); err != nil {
		return e, err
	}
	link.Short = trim(link.Short)
	spec, long := &e.Link.Spec, trim(link.Long)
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
