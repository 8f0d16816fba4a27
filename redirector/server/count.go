package server

import (
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// count adds the visitor's details to a click, and counts it.
func (s *Server) count(ctx *fasthttp.RequestCtx, click *clicks.Click) {
	switch click.Agent = s.agents.Read(stringOf(ctx.UserAgent())); {
	case ctx.IsHead():
		click.Kind = stats.Head
	case isPrefetch(ctx):
		click.Kind = stats.Prefetch
	case click.Agent.Bot:
		click.Kind = stats.Bot
	default:
		click.Kind, click.Referrer, click.Country = stats.Person, stats.Direct, s.country(ctx)
		if referrer := header(ctx, fasthttp.HeaderReferer); referrer != "" {
			click.Referrer = visitor.Referrer(referrer)
		}
	}
	s.options.Clicks.Count(click)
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
