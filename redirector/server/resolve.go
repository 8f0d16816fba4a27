package server

import (
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/pages"
)

// resolve decides how to answer a request: with a page or, if that is nil, with the redirect. It
// reads only the index, and writes nothing.
func (s *Server) resolve(req *request) (redirect, page) {
	if !s.open.Load() {
		return show(problem{outcome: unavailable, Problem: pages.Starting})
	}
	domain := s.index.Domain(req.host)
	if domain == nil {
		return show(problem{outcome: unknownHost, Problem: pages.UnknownHost, subject: req.host})
	}
	switch path, inside := domain.CutPrefix(req.path); {
	case req.path == "/robots.txt", path == "robots.txt":
		return show(robotsFile{domain})
	case req.path == "/favicon.ico", path == "favicon.ico":
		return show(noContent{})
	case !inside:
		return show(problemAt(req, notFound, pages.NotFound))
	case path != "":
		return s.resolveCode(req, domain, path)
	case domain.Root != nil:
		return domainRedirect(root, domain.Root.Location), nil
	}
	return show(newDirectoryPage(req, domain))
}

// resolveCode decides for a path below the domain's own.
func (s *Server) resolveCode(req *request, domain *route.Domain, path string) (redirect, page) {
	switch match := s.index.Lookup(domain, path); {
	case match.View == index.Info && !domain.HasInfoPages():
		return show(problem{outcome: notFound, Problem: pages.NoInfoPages})
	case match.Standing == index.Withheld:
		return show(problemAt(req, refused, pages.Withheld))
	case match.Standing == index.Gone:
		return show(problemAt(req, gone, pages.Gone))
	case match.Standing == index.Unknown:
		if location, ok := domain.NotFoundLocation(path); ok {
			return domainRedirect(notFound, location), nil
		}
		return show(problemAt(req, notFound, pages.NotFound))
	case match.View == index.QR:
		return show(newQRImage(req, domain.ShortURL(match.Code)))
	case match.View == index.Info:
		return show(newInfoPage(req, domain, match))
	default:
		return s.resolveVisit(req, &match)
	}
}

// resolveVisit decides where a served link sends this visitor.
func (s *Server) resolveVisit(req *request, match *index.Match) (redirect, page) {
	visit := route.Request{Time: s.options.Clock.Now(), Subpath: match.Subpath, Query: req.query}
	if match.Route.Varies() {
		visit.Visitor = s.describeVisitor(req.ctx, match.Link.ID)
	}
	switch to, state := match.Route.Redirect(&visit); {
	case to.Location != "" && state == route.Redirecting:
		return redirect{Redirect: to, outcome: redirected, clicked: match.Counted, time: visit.Time}, nil
	case to.Location != "":
		return redirect{Redirect: to, outcome: fallback, clicked: match.Counted, time: visit.Time}, nil
	case state == route.Scheduled:
		return show(problemAt(req, scheduled, pages.Scheduled))
	case state == route.Expired:
		return show(problemAt(req, expired, pages.Expired))
	case state == route.Disabled:
		return show(problemAt(req, disabled, pages.Disabled))
	}
	return show(problemAt(req, notFound, pages.NotFound))
}

// show is the result of resolve for a request that gets a page.
func show(p page) (redirect, page) { return redirect{}, p }
