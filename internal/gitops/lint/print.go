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

// Formats write a report, by the name that --output takes.
var Formats = map[string]func(io.Writer, Report) error{"text": writeText, "json": writeJSON, "github": writeGitHub}

func (f Finding) text() string {
	if f.Object == "" {
		return f.Message
	}
	return f.Object + ": " + f.Message
}

// oneLine keeps a name or a key from breaking a finding in two.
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

// The escapes of GitHub's workflow commands.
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
