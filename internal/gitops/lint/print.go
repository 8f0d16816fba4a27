package lint

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// Formats maps each value of --output to the function that writes a report in that format.
var Formats = map[string]func(io.Writer, Report) error{"text": writeText, "json": writeJSON, "github": writeGitHub}

func (f Finding) text() string {
	if f.Object == "" {
		return f.Message
	}
	return f.Object + ": " + f.Message
}

// oneLine escapes line breaks and terminal escape codes, so that a name or a key that has them cannot
// break a finding into two lines.
var oneLine = strings.NewReplacer("\r", `\r`, "\n", `\n`, "\x1b", `\x1b`)

func writeText(to io.Writer, report Report) error {
	out := bufio.NewWriter(to)
	for _, f := range report.Findings {
		fmt.Fprintf(out, "%s: %s: %s (%s)\n", manifest.Position{File: f.File, Line: f.Line}, f.Severity, oneLine.Replace(f.text()), f.Reason)
	}
	return out.Flush()
}

func writeJSON(to io.Writer, report Report) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// These escape the message and the properties of a GitHub Actions workflow command.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func writeGitHub(to io.Writer, report Report) error {
	out := bufio.NewWriter(to)
	for _, f := range report.Findings {
		fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n",
			f.Severity, escapeProperty.Replace(filepath.ToSlash(filepath.Clean(f.File))), max(f.Line, 1), f.Reason, escapeData.Replace(f.text()))
	}
	return out.Flush()
}
