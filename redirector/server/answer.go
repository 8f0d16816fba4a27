package server

import (
	"strconv"

	"github.com/valyala/fasthttp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

const noStore = "no-store"

// robots lets crawlers follow links: the ones that draw previews in chats obey it too.
func robots(domain *route.Domain) string {
	return "User-agent: *\nDisallow: " + domain.PathPrefix + "/info/\nAllow: /\n"
}

func (s *Server) answer(ctx *fasthttp.RequestCtx) outcome {
	if !s.open.Load() {
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
		return s.explain(ctx, unavailable, pages.Starting, "")
	}
	req := readRequest(ctx)
	domain := s.index.Domain(req.host)
	if domain == nil {
		return s.explain(ctx, unknownHost, pages.UnknownHost, req.host)
	}

	path, inside := domain.CutPrefix(req.path)
	switch {
	case req.path == "/robots.txt", path == "robots.txt":
		ctx.SuccessString("text/plain; charset=utf-8", robots(domain))
		return page
	case req.path == "/favicon.ico", path == "favicon.ico":
		ctx.SetStatusCode(fasthttp.StatusNoContent)
		return page
	case !inside:
		return s.notFound(ctx, req)
	case path == "":
		return s.root(ctx, domain, req)
	}

	match := s.index.Lookup(domain, path)
	if match.View == index.Info && domain.Spec.InfoPages == v1.InfoPagesDisabled {
		return s.explain(ctx, notFound, pages.NoInfoPages, "")
	}
	switch match.Standing {
	case index.Served:
		return s.serve(ctx, domain, match, req)
	case index.Withheld:
		return s.explain(ctx, refused, pages.Withheld, target.Unescape(req.path))
	case index.Gone:
		return s.explain(ctx, gone, pages.Gone, target.Unescape(req.path))
	case index.Unknown:
	}
	if location, ok := domain.NotFoundLocation(path); ok {
		redirect(ctx, route.Redirect{Location: location, StatusCode: fasthttp.StatusFound})
		return notFound
	}
	return s.notFound(ctx, req)
}

func (s *Server) root(ctx *fasthttp.RequestCtx, domain *route.Domain, req request) outcome {
	if domain.Root == nil {
		return s.showDirectory(ctx, domain, req)
	}
	redirect(ctx, route.Redirect{Location: domain.Root.Location, StatusCode: fasthttp.StatusFound})
	return root
}

func (s *Server) serve(ctx *fasthttp.RequestCtx, domain *route.Domain, match index.Match, req request) outcome {
	switch match.View {
	case index.QR:
		return s.showQR(ctx, domain.ShortURL(match.Code), req)
	case index.Info:
		return s.showInfo(ctx, domain, match, req)
	default:
		return s.follow(ctx, match, req)
	}
}

func (s *Server) follow(ctx *fasthttp.RequestCtx, match index.Match, req request) outcome {
	visit := route.Request{Time: s.options.Clock.Now(), Subpath: match.Subpath, Query: req.query}
	if match.Route.Varies() {
		visit.Visitor = s.describeVisitor(ctx, match.Link.ID)
	}
	answer, state := match.Route.Redirect(&visit)
	if answer.Location != "" && s.options.Clicks != nil {
		s.count(ctx, &clicks.Click{Code: match.Counted, Time: visit.Time, Target: answer.Choice})
	}
	switch {
	case answer.Location != "" && state == route.Redirecting:
		redirect(ctx, answer)
		return redirected
	case answer.Location != "":
		redirect(ctx, answer)
		return fallback
	case state == route.Scheduled:
		return s.explain(ctx, scheduled, pages.Scheduled, target.Unescape(req.path))
	case state == route.Expired:
		return s.explain(ctx, expired, pages.Expired, target.Unescape(req.path))
	case state == route.Disabled:
		return s.explain(ctx, disabled, pages.Disabled, target.Unescape(req.path))
	}
	return s.notFound(ctx, req)
}

// redirect sets Location itself, since fasthttp's Redirect would rewrite it.
func redirect(ctx *fasthttp.RequestCtx, answer route.Redirect) {
	headers := &ctx.Response.Header
	headers.SetStatusCode(answer.StatusCode)
	headers.SetCanonical(bytesOf(fasthttp.HeaderLocation), bytesOf(answer.Location))
	if answer.CacheSeconds <= 0 {
		headers.SetCanonical(bytesOf(fasthttp.HeaderCacheControl), bytesOf(noStore))
		return
	}
	scope := "public, max-age="
	if answer.Private {
		scope = "private, max-age="
	}
	var buffer [32]byte
	headers.AddBytesV(fasthttp.HeaderCacheControl, strconv.AppendInt(append(buffer[:0], scope...), int64(answer.CacheSeconds), 10))
}

func (s *Server) notFound(ctx *fasthttp.RequestCtx, req request) outcome {
	return s.explain(ctx, notFound, pages.NotFound, target.Unescape(req.path))
}
