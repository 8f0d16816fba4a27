package server

import (
	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/route"
)

// maxEchoedBytes limits the method and the header names that a preflight may ask for.
const maxEchoedBytes = 1024

func isPreflight(ctx *fasthttp.RequestCtx) bool {
	return ctx.IsOptions() && header(ctx, fasthttp.HeaderOrigin) != "" && header(ctx, fasthttp.HeaderAccessControlRequestMethod) != ""
}

// preflight answers a browser that asks whether a script may send a request. It allows any method and
// headers, because the redirector ignores both and the link's target is asked again. Whether the origin is
// allowed is up to allowOrigin.
type preflight struct{}

func (preflight) render(_ *Server, ctx *fasthttp.RequestCtx, _ *route.Domain) outcome {
	headers := &ctx.Response.Header
	headers.SetStatusCode(fasthttp.StatusNoContent)
	headers.Set(fasthttp.HeaderAccessControlMaxAge, "600")
	echo := func(asked, allowed string) {
		if value := header(ctx, asked); value != "" && len(value) <= maxEchoedBytes {
			headers.Set(allowed, value)
		}
	}
	echo(fasthttp.HeaderAccessControlRequestMethod, fasthttp.HeaderAccessControlAllowMethods)
	echo(fasthttp.HeaderAccessControlRequestHeaders, fasthttp.HeaderAccessControlAllowHeaders)
	return pageShown
}

// allowOrigin lets a script of one of the domain's corsOrigins read the response. It leaves out the directory
// and the info pages: on an internal domain, those would show every link to another site's script.
func allowOrigin(ctx *fasthttp.RequestCtx, domain *route.Domain, shown page) {
	switch shown.(type) {
	case directoryPage, *infoPage:
		return
	}
	allowed := domain.AllowedOrigin(header(ctx, fasthttp.HeaderOrigin))
	if allowed != "" {
		ctx.Response.Header.Set(fasthttp.HeaderAccessControlAllowOrigin, allowed)
	}
	if allowed != route.AnyOrigin {
		ctx.Response.Header.Add(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	}
}
