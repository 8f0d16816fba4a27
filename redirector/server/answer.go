package server

import "github.com/valyala/fasthttp"

// answer takes a request through its three steps: it is read (request.go), resolved (resolve.go),
// and then either redirected (redirect.go) or shown a page (page.go).
func (s *Server) answer(ctx *fasthttp.RequestCtx) (result outcome) {
	req := readRequest(ctx)
	var to redirect
	page := s.resolve(&req, &to)
	switch {
	case !s.open.Load():
		// The server may have been suspended meanwhile, and the request resolved in an incomplete index.
		return notOpen.render(s, ctx, nil)
	case page != nil:
		result = page.render(s, ctx, req.domain)
	default:
		result = s.redirect(ctx, &to)
	}
	if req.domain != nil && req.domain.HasCORS() {
		allowOrigin(ctx, req.domain, page)
	}
	return result
}
