package server

import (
	"cmp"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/qr"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

// qrImage is the page that is a link's QR code. It holds everything that the image depends on, so
// it is also the key under which the image is cached.
type qrImage struct {
	url, format string
	size        int
}

var qrContentTypes = map[string]string{"png": "image/png", "svg": "image/svg+xml"}

// newQRImage returns the QR code of a short URL. That URL must be built from the domain and the
// claim, and never from the request's Host header, which the visitor controls.
func newQRImage(req *request, shortURL string) page {
	size, validSize := req.number("size", qr.DefaultSize)
	image := qrImage{url: shortURL, format: cmp.Or(req.parameter("format"), "png"), size: size}
	switch {
	case qrContentTypes[image.format] == "":
		return badParameter(pages.BadFormat)
	case !validSize || qr.CheckSize(size) != nil:
		return badParameter(pages.BadSize)
	}
	return image
}

func (i qrImage) render(s *Server, ctx *fasthttp.RequestCtx, domain *route.Domain) outcome {
	content, found := s.images.get(i)
	if !found {
		if !s.workers.acquire(PageWait) {
			return tooBusy.render(s, ctx, domain)
		}
		defer s.workers.releaseAfterPause(time.Now())
		var err error
		if content, err = i.draw(); err != nil {
			s.options.Logger.Error("Cannot draw a QR code", "err", err)
			return internalError.render(s, ctx, domain)
		}
		s.images.put(i, content)
	}
	setContentHeaders(ctx, qrContentTypes[i.format], fiveMinutes)
	ctx.SetBody(content)
	return pageShown
}

func (i qrImage) draw() ([]byte, error) {
	matrix, err := qr.Encode(i.url)
	switch {
	case err != nil:
		return nil, err
	case i.format == "svg":
		return matrix.SVG(i.size)
	}
	return matrix.PNG(i.size)
}
