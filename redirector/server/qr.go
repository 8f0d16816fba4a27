package server

import (
	"cmp"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/qr"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

// qrImage is all that an image depends on.
type qrImage struct {
	url, format string
	size        int
}

var qrContentTypes = map[string]string{"png": "image/png", "svg": "image/svg+xml"}

// showQR draws url, which comes from the domain and the claim: never from the request's Host.
func (s *Server) showQR(ctx *fasthttp.RequestCtx, url string, req request) outcome {
	size, validSize := req.number("size", qr.DefaultSize)
	image := qrImage{url: url, format: cmp.Or(req.parameter("format"), "png"), size: size}
	switch {
	case qrContentTypes[image.format] == "":
		return s.explain(ctx, badRequest, pages.BadFormat, "")
	case !validSize || qr.CheckSize(size) != nil:
		return s.explain(ctx, badRequest, pages.BadSize, "")
	}

	content, found := s.images.get(image)
	if !found {
		if !s.workers.enter(PageWait) {
			return s.shed(ctx)
		}
		defer s.workers.rest(time.Now())
		var err error
		if content, err = image.draw(); err != nil {
			s.options.Logger.Error("Cannot draw a QR code", "err", err)
			return s.explain(ctx, failed, pages.Failed, "")
		}
		s.images.put(image, content)
	}
	setContent(ctx, qrContentTypes[image.format], "public, max-age=300")
	ctx.SetBody(content)
	return page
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
