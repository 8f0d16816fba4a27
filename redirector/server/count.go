package server

import (
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// count adds the visitor's details to a click, and counts it.
func (s *Server) count(ctx *fasthttp.RequestCtx, click *clicks.Click) {
	click.Agent = s.agents.Read(stringOf(ctx.UserAgent()))
	if click.Kind = kindOf(ctx, click.Agent); click.Kind == stats.Person {
		click.Referrer, click.Country = stats.Direct, s.country(ctx)
		if referrer := header(ctx, fasthttp.HeaderReferer); referrer != "" {
			click.Referrer = visitor.Referrer(referrer)
		}
	}
	s.options.Clicks.Count(click)
}

// countUnknown counts a request for a path that leads nowhere, if a person made it and the path could be a code.
func (s *Server) countUnknown(ctx *fasthttp.RequestCtx, domain *route.Domain, path string) {
	if s.options.Clicks == nil || kindOf(ctx, s.agents.Read(stringOf(ctx.UserAgent()))) != stats.Person {
		return
	}
	if wanted, matching := resolve.WholePath(path).Text, domain.Spec.CodeMatching; code.Validate(wanted, matching) == nil {
		s.options.Clicks.CountUnknown(domain.Name, code.Key(wanted, matching), s.options.Clock.Now())
	}
}

func kindOf(ctx *fasthttp.RequestCtx, agent *visitor.Agent) stats.Kind {
	switch {
	case ctx.IsHead():
		return stats.Head
	case isPrefetch(ctx):
		return stats.Prefetch
	case agent.Bot:
		return stats.Bot
	}
	return stats.Person
}

// isPrefetch reports whether a browser is loading the link in advance, before its user has clicked.
func isPrefetch(ctx *fasthttp.RequestCtx) bool {
	for _, name := range [...]string{"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"} {
		if purpose := stringOf(ctx.Request.Header.PeekCanonical(bytesOf(name))); strings.HasPrefix(purpose, "prefetch") || purpose == "preview" {
			return true
		}
	}
	return false
}
