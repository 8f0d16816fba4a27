package formats

import (
	"net/http"
)

// Netlify is Netlify's _redirects file.
const Netlify Format = "netlify"

type netlifyReader struct{}

func (netlifyReader) format() Format { return Netlify }

func (netlifyReader) recognizes(f *file) bool {
	return f.syntax() == redirectsSyntax
}

func (netlifyReader) read(f *file, b *builder) error {
	dialect := redirectsDialect{defaultStatus: http.StatusMovedPermanently, wildcardMatchesParent: true}
	if !b.formatWasGiven() {
		dialect.defaultStatusNote = "rules with no status get 301, as on Netlify: give --format cloudflare for 302"
	}
	return b.readRedirects(f, dialect)
}
