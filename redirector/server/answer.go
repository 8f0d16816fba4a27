package server

import "github.com/valyala/fasthttp"

// answer takes a request through its three steps: it is read (request.go), resolved (resolve.go),
// and then either redirected (redirect.go) or shown a page (page.go).
func (s *Server) answer(ctx *fasthttp.RequestCtx) outcome {
	req := readRequest(ctx)
	redirect, page := s.resolve(&req)
	if page != nil {
		return page.render(s, ctx)
	}
	return s.redirect(ctx, &redirect)
}
