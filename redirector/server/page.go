package server

import (
	"io"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

const html = "text/html; charset=utf-8"

// page is any answer other than the redirect of a link, or of a domain's root.
type page interface {
	// render writes the response.
	render(s *Server, ctx *fasthttp.RequestCtx) outcome
}

// problem is a page that explains why a request leads nowhere.
type problem struct {
	pages.Problem
	outcome outcome
	// subject is the host or path that the page quotes, if any.
	subject string
}

var (
	notOpen       = problem{outcome: unavailable, Problem: pages.Starting}
	tooBusy       = problem{outcome: shed, Problem: pages.Busy}
	internalError = problem{outcome: failed, Problem: pages.Failed}
)

// problemAt returns a problem that quotes the request's path.
func problemAt(req *request, result outcome, p pages.Problem) problem {
	return problem{outcome: result, Problem: p, subject: target.Unescape(req.path)}
}

// badParameter returns the problem of an invalid query parameter.
func badParameter(p pages.Problem) problem { return problem{outcome: badRequest, Problem: p} }

// render forbids caching, since a link that is missing now may exist in a moment.
func (p problem) render(s *Server, ctx *fasthttp.RequestCtx) outcome {
	ctx.SetStatusCode(p.StatusCode)
	if p.StatusCode == fasthttp.StatusServiceUnavailable {
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
	}
	setContentHeaders(ctx, html, noStore)
	if err := p.Render(ctx, p.subject); err != nil {
		s.options.Logger.Error("Cannot render a page", "err", err)
	}
	return p.outcome
}

// unknownCode answers a path that no link serves, with the domain's notFoundTarget if it has one.
type unknownCode struct {
	domain    *route.Domain
	path      string
	otherwise problem
}

func (u unknownCode) render(s *Server, ctx *fasthttp.RequestCtx) outcome {
	s.countUnknown(ctx, u.domain, u.path)
	if location, ok := u.domain.NotFoundLocation(u.path); ok {
		return s.redirect(ctx, new(domainRedirect(notFound, location)))
	}
	return u.otherwise.render(s, ctx)
}

// robotsFile is a domain's robots.txt. It lets crawlers follow links, because the programs that
// draw link previews in chats obey it too.
type robotsFile struct{ domain *route.Domain }

func (r robotsFile) render(_ *Server, ctx *fasthttp.RequestCtx) outcome {
	ctx.SuccessString("text/plain; charset=utf-8", "User-agent: *\nDisallow: "+r.domain.PathPrefix+"/info/\nAllow: /\n")
	return pageShown
}

// noContent answers a browser's request for an icon.
type noContent struct{}

func (noContent) render(_ *Server, ctx *fasthttp.RequestCtx) outcome {
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return pageShown
}

// renderHTML waits for a page worker, and then lets write produce the body. It forbids caching,
// since a page shows targets that may have to be hidden at any moment.
func (s *Server) renderHTML(ctx *fasthttp.RequestCtx, write func(io.Writer) error) outcome {
	if !s.workers.acquire(PageWait) {
		return tooBusy.render(s, ctx)
	}
	defer s.workers.releaseAfterPause(time.Now())
	if err := write(ctx); err != nil {
		s.options.Logger.Error("Cannot render a page", "err", err)
		ctx.ResetBody()
		return internalError.render(s, ctx)
	}
	setContentHeaders(ctx, html, noStore)
	return pageShown
}

func setContentHeaders(ctx *fasthttp.RequestCtx, contentType, cacheControl string) {
	headers := &ctx.Response.Header
	headers.SetContentType(contentType)
	headers.Set(fasthttp.HeaderCacheControl, cacheControl)
	headers.Set(fasthttp.HeaderContentSecurityPolicy, pages.ContentSecurityPolicy)
	headers.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
}
