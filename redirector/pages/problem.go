// Package pages renders what people see when they are not redirected.
package pages

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) }, //nolint:gosec // embedded, and nobody's input
	}).ParseFS(files, "*.html"))
)

// ContentSecurityPolicy allows the pages' own style sheet, and nothing else.
var ContentSecurityPolicy = func() string {
	digest := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}()

// Problem is a reason why a request leads nowhere.
type Problem struct {
	StatusCode int
	Title      string
	Advice     string
}

// The problems.
var (
	UnknownHost = Problem{http.StatusNotFound, "Unknown host", "No short links are served on this host. An administrator can add it to a LinkDomain."}
	NotFound    = Problem{http.StatusNotFound, "No such link", "Check the address for a typing mistake: capital letters may matter."}
	Withheld    = Problem{http.StatusNotFound, "This link is not available", "Its owner can see why in the link’s status."}
	Scheduled   = Problem{http.StatusNotFound, "This link is not active yet", "Try again later."}
	Expired     = Problem{http.StatusGone, "This link has expired", "Ask whoever gave it to you for a new one."}
	Disabled    = Problem{http.StatusGone, "This link is switched off", "Ask whoever gave it to you for a new one."}
	Gone        = Problem{http.StatusGone, "This link was removed", "Ask whoever gave it to you for a new one."}
	Starting    = Problem{http.StatusServiceUnavailable, "Starting up", "Try again in a moment."}
)

// Render writes the page. subject, the host or path that was asked for, is shown as text.
func (p Problem) Render(w io.Writer, subject string) error {
	const maxSubject = 200
	if runes := []rune(strings.ToValidUTF8(subject[:min(len(subject), 4*maxSubject+1)], "\uFFFD")); len(runes) > maxSubject {
		subject = string(runes[:maxSubject]) + "…"
	} else {
		subject = string(runes)
	}
	return templates.ExecuteTemplate(w, "problem.html", struct {
		Problem
		Subject string
	}{p, subject})
}
