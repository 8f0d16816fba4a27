package server

import "github.com/valyala/fasthttp"

// answer takes a request through its three steps: it is read (request.go), resolved (resolve.go),
// and then either redirected (redirect.go) or shown a page (page.go).
func (s *Server) answer(ctx *fasthttp.RequestCtx) outcome {
	req := readRequest(ctx)
	var to redirect
	if page := s.resolve(&req, &to); page != nil {
		return page.render(s, ctx)
	}
	return s.redirect(ctx, &to)
}
