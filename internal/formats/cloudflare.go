package formats

import (
	"net/http"
)

// Cloudflare is the _redirects file of Cloudflare Pages.
const Cloudflare Format = "cloudflare"

type cloudflareReader struct{}

func (cloudflareReader) format() Format { return Cloudflare }

// recognizes is always false, because the file looks the same as Netlify's. It takes --format cloudflare.
func (cloudflareReader) recognizes(*file) bool {
	return false
}

func (cloudflareReader) read(f *file, b *builder) error {
	return b.readRedirects(f, redirectsDialect{defaultStatus: http.StatusFound})
}
