package server

import (
	"io"

	"github.com/valyala/fasthttp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

// infoPage is the page that describes one link.
type infoPage struct {
	match index.Match
	// statistics is nil if the domain does not show them. render fills in the report.
	statistics *pages.Statistics
}

func newInfoPage(req *request, match index.Match) page {
	info := &infoPage{match: match}
	if req.domain.Spec.InfoPages == v1.InfoPagesStatistics {
		period, valid := pages.ParsePeriod(req.parameter("period"))
		if !valid {
			return badParameter(pages.BadPeriod)
		}
		info.statistics = &pages.Statistics{Period: period}
	}
	return info
}

func (p *infoPage) render(s *Server, ctx *fasthttp.RequestCtx, domain *route.Domain) outcome {
	// The report is read first, so that no page worker is held while the database is slow.
	if p.statistics != nil && s.reports != nil {
		dated := s.reports.get(s.index.Load().Counted(domain, p.match.Link))
		p.statistics.Collected, p.statistics.Report, p.statistics.Time = true, dated.report, dated.time
	}
	return s.renderHTML(ctx, domain, func(w io.Writer) error {
		link := pages.Describe(p.match.Code, p.match.Link.Description, &p.match.Route, s.options.Clock.Now())
		return pages.Info{Site: pages.Site{Domain: domain}, Link: link, Statistics: p.statistics}.Render(w)
	})
}
