package server

import (
	"bytes"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// request is where a visitor wants to go. Its strings are views of fasthttp's
// buffers, so they must not outlive the handler.
type request struct {
	host string
	// path and query are as they were sent. fasthttp's own Path decodes them, and
	// resolves dot segments.
	path, query string
}

func readRequest(ctx *fasthttp.RequestCtx) request {
	host, uri := view(ctx.Request.Header.Host()), view(ctx.Request.Header.RequestURI())
	if !strings.HasPrefix(uri, "/") {
		if _, rest, absolute := strings.Cut(uri, "://"); absolute {
			end := strings.IndexAny(rest+"/", "/?#")
			host, uri = rest[:end], rest[end:]
		}
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	uri, _, _ = strings.Cut(uri, "#")
	path, query, _ := strings.Cut(uri, "?")
	return request{host: strings.ToLower(strings.TrimSuffix(host, ".")), path: path, query: query}
}

// parameter returns a decoded copy of the query's first value for name.
func (r request) parameter(name string) string {
	for pair := range strings.SplitSeq(r.query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return strings.Clone(target.Unescape(strings.ReplaceAll(value, "+", " ")))
		}
	}
	return ""
}

func (r request) number(name string, unset int) (n int, valid bool) {
	text := r.parameter(name)
	if text == "" {
		return unset, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

// view returns b as a string without copying it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) } //nolint:gosec // see request

// bytesOf is the reverse, for what only reads the bytes.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) } //nolint:gosec // see above

func header(ctx *fasthttp.RequestCtx, name string) string { return view(ctx.Request.Header.Peek(name)) }

// age returns the time since the request began to arrive.
func age(ctx *fasthttp.RequestCtx) time.Duration {
	if c, ok := ctx.Conn().(*conn); ok {
		return time.Since(started) - c.requested
	}
	return 0
}

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	if address, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		return address.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}

func (s *Server) address(ctx *fasthttp.RequestCtx) netip.Addr {
	// A proxy may add a line of its own after the one that the visitor sent.
	forwardedFor := bytes.Join(ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor), []byte(","))
	return s.options.TrustedProxies.Address(peer(ctx), view(forwardedFor))
}

func (s *Server) country(ctx *fasthttp.RequestCtx) string {
	if s.options.CountryHeader == "" || !s.options.TrustedProxies.Trust(peer(ctx)) {
		return ""
	}
	return visitor.Country(header(ctx, s.options.CountryHeader))
}

func (s *Server) describeVisitor(ctx *fasthttp.RequestCtx, link index.LinkID) route.Visitor {
	userAgent := view(ctx.UserAgent())
	return route.Visitor{
		Platform:   s.agents.Read(userAgent).Platform,
		Language:   visitor.Language(header(ctx, fasthttp.HeaderAcceptLanguage)),
		Country:    s.country(ctx),
		Percentile: visitor.Percentile(s.address(ctx), userAgent, link),
	}
}

// logAccess leaves out the query, which is where people put tokens.
func (s *Server) logAccess(ctx *fasthttp.RequestCtx, result outcome) {
	clip := func(text string) string { return strings.Clone(text[:min(len(text), 512)]) }
	req := readRequest(ctx)
	s.options.Logger.LogAttrs(ctx, slog.LevelInfo, "Request",
		slog.String("method", clip(view(ctx.Method()))),
		slog.String("host", clip(req.host)),
		slog.String("path", clip(req.path)),
		slog.Int("status", ctx.Response.StatusCode()),
		slog.String("outcome", outcomeNames[result]),
		slog.String("visitor", s.address(ctx).String()),
		slog.Float64("seconds", age(ctx).Seconds()),
	)
}
