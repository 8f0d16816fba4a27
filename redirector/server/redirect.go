package server

import (
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
)

const noStore = "no-store"

// redirect is an answer that sends the visitor elsewhere.
type redirect struct {
	route.Redirect
	outcome outcome
	// clicked is the code to count a click for, at the given time. It is nil if the redirect is the
	// domain's own, and not a link's.
	clicked *stats.Code
	time    time.Time
}

// domainRedirect returns a redirect to a domain's rootTarget or notFoundTarget.
func domainRedirect(result outcome, location string) redirect {
	return redirect{Redirect: route.Redirect{Location: location, StatusCode: fasthttp.StatusFound}, outcome: result}
}

// redirect counts the click and writes the response.
func (s *Server) redirect(ctx *fasthttp.RequestCtx, r *redirect) outcome {
	if r.clicked != nil && s.options.Clicks != nil {
		s.count(ctx, &clicks.Click{Code: r.clicked, Time: r.time, Target: r.Choice})
	}
	headers := &ctx.Response.Header
	headers.SetStatusCode(r.StatusCode)
	// The header is set directly, because fasthttp's own Redirect would rewrite the URL's path.
	headers.SetCanonical(bytesOf(fasthttp.HeaderLocation), bytesOf(r.Location))
	if r.CacheSeconds <= 0 {
		headers.SetCanonical(bytesOf(fasthttp.HeaderCacheControl), bytesOf(noStore))
		return r.outcome
	}
	scope := "public, max-age="
	if r.Private {
		scope = "private, max-age="
		s.setVary(headers, r.DependsOn)
	}
	var buffer [32]byte
	headers.AddBytesV(fasthttp.HeaderCacheControl, strconv.AppendInt(append(buffer[:0], scope...), int64(r.CacheSeconds), 10))
	return r.outcome
}

// setVary names the request headers that chose a redirect, so that a cache does not reuse it for a
// request in which they differ.
func (s *Server) setVary(headers *fasthttp.ResponseHeader, traits route.Traits) {
	var buffer [64]byte
	vary := buffer[:0]
	add := func(header string, used bool) {
		if used && header != "" {
			vary = append(append(vary, ", "...), header...)
		}
	}
	add(fasthttp.HeaderAcceptLanguage, traits.Language)
	add(fasthttp.HeaderUserAgent, traits.Platform || traits.Percentile)
	add(s.options.CountryHeader, traits.Country)
	if len(vary) > 0 {
		headers.AddBytesV(fasthttp.HeaderVary, vary[len(", "):])
	}
}
