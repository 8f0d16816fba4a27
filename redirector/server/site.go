package server

import (
	"strings"

	"github.com/valyala/fasthttp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

// This file has what a domain serves besides its links and pages.

const (
	wellKnownPrefix = "/.well-known/"
	fiveMinutes     = "public, max-age=300"
)

// resolveSite returns the answer for a path that no code can have, or nil. path is what follows the domain's own.
func (s *Server) resolveSite(req *request, path string) page {
	switch {
	case req.path == "/robots.txt", path == "robots.txt":
		return robotsFile{}
	case req.path == "/favicon.ico", path == "favicon.ico":
		return noContent{}
	case strings.HasPrefix(req.path, wellKnownPrefix):
		if found := req.domain.WellKnown(req.path[len(wellKnownPrefix):]); found != nil {
			return wellKnownFile{found}
		}
	case path == pages.LogoPath && req.domain.Logo != nil:
		return logo{}
	case path == pages.OpenSearchPath:
		return openSearch{}
	case path == pages.KeywordPath:
		return s.resolveKeyword(req)
	}
	return nil
}

// resolveKeyword sends what was typed after the keyword to its link, if it is a code or a path below one.
// Other words are searched for in the directory.
func (s *Server) resolveKeyword(req *request) page {
	typed := strings.Trim(req.parameter("q"), " /")
	path := target.EscapeCode(typed)
	if req.domain.Root != nil || path != "" && s.index.Load().Lookup(req.domain, path).Standing != index.Unknown {
		return pathRedirect(req.domain.PathPrefix + "/" + path)
	}
	return newDirectoryPage(req)
}

// pathRedirect sends the visitor to another path of the same host. It is no click.
type pathRedirect string

func (p pathRedirect) render(s *Server, ctx *fasthttp.RequestCtx, _ *route.Domain) outcome {
	return s.redirect(ctx, new(domainRedirect(pageShown, string(p))))
}

// robotsFile is a domain's robots.txt. It lets crawlers follow links, because the programs that
// draw link previews in chats obey it too.
type robotsFile struct{}

func (robotsFile) render(_ *Server, ctx *fasthttp.RequestCtx, domain *route.Domain) outcome {
	ctx.SuccessString("text/plain; charset=utf-8", "User-agent: *\nDisallow: "+domain.PathPrefix+"/info/\nAllow: /\n")
	return pageShown
}

// noContent answers a browser's request for an icon.
type noContent struct{}

func (noContent) render(_ *Server, ctx *fasthttp.RequestCtx, _ *route.Domain) outcome {
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return pageShown
}

type wellKnownFile struct{ *v1.WellKnownFile }

func (f wellKnownFile) render(_ *Server, ctx *fasthttp.RequestCtx, _ *route.Domain) outcome {
	contentType := string(v1.ContentJSON)
	if f.ContentType == v1.ContentText {
		contentType = "text/plain; charset=utf-8"
	}
	setContentHeaders(ctx, contentType, fiveMinutes)
	ctx.Response.SetBodyRaw(bytesOf(f.Content))
	return pageShown
}

type logo struct{}

func (logo) render(_ *Server, ctx *fasthttp.RequestCtx, domain *route.Domain) outcome {
	setContentHeaders(ctx, domain.Logo.ContentType, fiveMinutes)
	ctx.Response.SetBodyRaw(domain.Logo.Content)
	return pageShown
}

type openSearch struct{}

func (openSearch) render(s *Server, ctx *fasthttp.RequestCtx, domain *route.Domain) outcome {
	if err := (pages.Site{Domain: domain}).RenderOpenSearch(ctx); err != nil {
		return s.failToRender(ctx, domain, err)
	}
	setContentHeaders(ctx, "application/opensearchdescription+xml", fiveMinutes)
	return pageShown
}
