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
	}
	var buffer [32]byte
	headers.AddBytesV(fasthttp.HeaderCacheControl, strconv.AppendInt(append(buffer[:0], scope...), int64(r.CacheSeconds), 10))
	return r.outcome
}
