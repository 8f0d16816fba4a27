package server

import (
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

const html = "text/html; charset=utf-8"

func (s *Server) showInfo(ctx *fasthttp.RequestCtx, domain *route.Domain, match index.Match, req request) outcome {
	info := pages.Info{Site: pages.Site{Domain: domain}}
	if domain.Spec.InfoPages == v1.InfoPagesStatistics {
		period, valid := pages.ParsePeriod(req.parameter("period"))
		if !valid {
			return s.explain(ctx, badRequest, pages.BadPeriod, "")
		}
		info.Statistics = &pages.Statistics{Period: period, Collected: s.reports != nil}
		if s.reports != nil {
			dated := s.reports.get(s.index.Counted(domain, match.Link))
			info.Statistics.Report, info.Statistics.Time = dated.report, dated.time
		}
	}
	return s.show(ctx, func(w io.Writer) error {
		info.Link = pages.Describe(match.Code, match.Link.Description, match.Link.Route, s.options.Clock.Now())
		return info.Render(w)
	})
}

func (s *Server) showDirectory(ctx *fasthttp.RequestCtx, domain *route.Domain, req request) outcome {
	query := strings.TrimSpace(strings.ToValidUTF8(req.parameter("q"), "\uFFFD"))
	number, valid := req.number("page", 1)
	switch {
	case utf8.RuneCountInString(query) > pages.MaxQueryLength:
		return s.explain(ctx, badRequest, pages.BadQuery, "")
	case !valid || number < 1 || number > pages.MaxPage:
		return s.explain(ctx, badRequest, pages.BadPage, "")
	}
	return s.show(ctx, func(w io.Writer) error {
		directory := pages.Directory{Site: pages.Site{Domain: domain}, Query: query, Page: number}
		now, skip := s.options.Clock.Now(), (number-1)*pages.PageLength
		for match := range s.index.Search(domain, query, now) {
			if skip--; skip >= 0 {
				continue
			}
			if len(directory.Links) == pages.PageLength {
				directory.More = number < pages.MaxPage
				break
			}
			directory.Links = append(directory.Links, pages.Describe(match.Code, match.Link.Description, match.Link.Route, now))
		}
		return directory.Render(w)
	})
}

// show has a page worker render a page. It is never cacheable, since a target may have to be hidden at any moment.
func (s *Server) show(ctx *fasthttp.RequestCtx, render func(io.Writer) error) outcome {
	if !s.workers.enter(PageWait) {
		return s.shed(ctx)
	}
	defer s.workers.rest(time.Now())
	if err := render(ctx); err != nil {
		s.options.Logger.Error("Cannot render a page", "err", err)
		ctx.ResetBody()
		return s.explain(ctx, failed, pages.Failed, "")
	}
	setContent(ctx, html, noStore)
	return page
}

func (s *Server) shed(ctx *fasthttp.RequestCtx) outcome {
	ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
	return s.explain(ctx, shed, pages.Busy, "")
}

// explain shows a problem. It is never cacheable: the link may be there in a moment.
func (s *Server) explain(ctx *fasthttp.RequestCtx, result outcome, problem pages.Problem, subject string) outcome {
	ctx.SetStatusCode(problem.StatusCode)
	setContent(ctx, html, noStore)
	if err := problem.Render(ctx, subject); err != nil {
		s.options.Logger.Error("Cannot render a page", "err", err)
	}
	return result
}

func setContent(ctx *fasthttp.RequestCtx, contentType, cacheControl string) {
	headers := &ctx.Response.Header
	headers.SetContentType(contentType)
	headers.Set(fasthttp.HeaderCacheControl, cacheControl)
	headers.Set(fasthttp.HeaderContentSecurityPolicy, pages.ContentSecurityPolicy)
	headers.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
}
