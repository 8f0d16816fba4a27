package server

import (
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// count completes a click with who made it, and counts it.
func (s *Server) count(ctx *fasthttp.RequestCtx, click *clicks.Click) {
	referrer, prefetch := readCircumstances(ctx)
	switch click.Agent = s.agents.Read(view(ctx.UserAgent())); {
	case ctx.IsHead():
		click.Kind = stats.Head
	case prefetch:
		click.Kind = stats.Prefetch
	case click.Agent.Bot:
		click.Kind = stats.Bot
	default:
		click.Kind, click.Referrer, click.Country = stats.Person, stats.Direct, s.country(ctx)
		if referrer != "" {
			click.Referrer = visitor.Referrer(referrer)
		}
	}
	s.options.Clicks.Count(click)
}

// readCircumstances returns the Referer, and whether a browser asks on a guess that its user will.
// One pass over the headers costs less than looking up five.
func readCircumstances(ctx *fasthttp.RequestCtx) (referrer string, prefetch bool) {
	for name, value := range ctx.Request.Header.All() {
		switch string(name) {
		case fasthttp.HeaderReferer:
			referrer = view(value)
		case "Sec-Purpose", "Purpose", "X-Purpose", "X-Moz":
			prefetch = prefetch || strings.HasPrefix(view(value), "prefetch") || view(value) == "preview"
		}
	}
	return referrer, prefetch
}
