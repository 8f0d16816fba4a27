package server

import "github.com/valyala/fasthttp"

// answer takes a request through its three steps: it is read (request.go), resolved (resolve.go),
// and then either redirected (redirect.go) or shown a page (page.go).
func (s *Server) answer(ctx *fasthttp.RequestCtx) outcome {
	req := readRequest(ctx)
	var to redirect
	switch page := s.resolve(&req, &to); {
	case !s.open.Load():
		// The server may have been suspended meanwhile, and the request resolved in an incomplete index.
		return notOpen.render(s, ctx)
	case page != nil:
		return page.render(s, ctx)
	}
	return s.redirect(ctx, &to)
}
