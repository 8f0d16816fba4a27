// Package pages renders what people see when they are not redirected. A page
// is one HTML document with no script; its charts are SVG, since its content
// security policy allows no style attribute.
package pages

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strconv"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) }, //nolint:gosec // The style sheet is embedded, and holds no user input.
		"number": number,
	}).ParseFS(files, "*.html"))
)

// ContentSecurityPolicy allows the pages' own style sheet, QR codes and search form, and nothing else.
var ContentSecurityPolicy = func() string {
	digest := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
}()

// Site gives the templates a domain's name and paths. The pages link to paths and never to a host,
// so that a visitor who came by one of the domain's extra hosts stays on it.
type Site struct{ Domain *route.Domain }

// Name is the domain's URL without its scheme.
func (s Site) Name() string {
	_, name, _ := strings.Cut(s.Domain.URL, "://")
	return name
}

// Path returns the path at which a code is served. For an empty code, that is the directory.
func (s Site) Path(code string) string { return s.Domain.PathPrefix + "/" + target.EscapeCode(code) }

// InfoPath is where a code's info page is.
func (s Site) InfoPath(code string) string { return s.Path("info/" + code) }

// HasDirectory reports whether the domain's own URL shows the directory.
func (s Site) HasDirectory() bool { return s.Domain.Root == nil }

// HasInfoPages reports whether the domain shows info pages.
func (s Site) HasInfoPages() bool { return s.Domain.HasInfoPages() }

// number groups a count's digits in threes.
func number(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// clip makes text valid UTF-8. If it has more than limit characters, the rest becomes an ellipsis.
func clip(text string, limit int) string {
	runes := []rune(strings.ToValidUTF8(text[:min(len(text), 4*limit+1)], "\uFFFD"))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}
