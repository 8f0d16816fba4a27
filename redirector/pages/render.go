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
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string

	templates = template.Must(template.New("").Funcs(template.FuncMap{"number": number}).ParseFS(files, "*.html"))
)

// ContentSecurityPolicy allows the pages' own style sheet, images and search form, and nothing else.
var ContentSecurityPolicy = policyFor(style)

func policyFor(sheet string) string {
	digest := sha256.Sum256([]byte(sheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
}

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
