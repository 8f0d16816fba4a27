package server

import (
	"bytes"
	"cmp"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/connections"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// request is the URL that a visitor asks for. Its strings point into fasthttp's buffers, which are
// reused, so they must not be kept after the handler returns.
type request struct {
	// ctx is for reading other headers, which only links with rules or variants need.
	ctx  *fasthttp.RequestCtx
	host string
	// path and query are exactly as they were sent. fasthttp's own Path method is not used, because
	// it decodes the path and resolves dot segments.
	path, query string
	// domain is the host's, once resolve has found it.
	domain *route.Domain
}

func readRequest(ctx *fasthttp.RequestCtx) request {
	host, uri := stringOf(ctx.Request.Header.Host()), stringOf(ctx.Request.Header.RequestURI())
	if !strings.HasPrefix(uri, "/") {
		if _, rest, absolute := strings.Cut(uri, "://"); absolute {
			end := strings.IndexAny(rest+"/", "/?#")
			host, uri = rest[:end], rest[end:]
		}
	}
	uri, _, _ = strings.Cut(uri, "#")
	path, query, _ := strings.Cut(uri, "?")
	return request{ctx: ctx, host: strings.ToLower(strings.TrimSuffix(withoutPort(host), ".")), path: path, query: query}
}

// withoutPort removes the port from a Host header. Several colons without brackets are an IPv6 address
// by itself, as some health checkers send it.
func withoutPort(host string) string {
	colon := strings.LastIndexByte(host, ':')
	if colon > 0 && (host[colon-1] == ']' || strings.IndexByte(host, ':') == colon) {
		return host[:colon]
	}
	return host
}

// parameter returns a decoded copy of the query's first value for name.
func (r *request) parameter(name string) string {
	for pair := range strings.SplitSeq(r.query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return strings.Clone(target.Unescape(strings.ReplaceAll(value, "+", " ")))
		}
	}
	return ""
}

// number returns a query parameter as an integer, or unset if it is absent or empty.
func (r *request) number(name string, unset int) (n int, valid bool) {
	text := r.parameter(name)
	if text == "" {
		return unset, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

// stringOf returns b as a string without copying it.
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) } //nolint:gosec // See the comment on request.

// bytesOf returns s as bytes without copying it. The bytes must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) } //nolint:gosec // Its callers only read the bytes.

func header(ctx *fasthttp.RequestCtx, name string) string {
	return stringOf(ctx.Request.Header.Peek(name))
}

// age returns the time since the request began to arrive.
func age(ctx *fasthttp.RequestCtx) time.Duration {
	if c, ok := ctx.Conn().(*conn); ok {
		return time.Since(connections.Epoch) - c.requested
	}
	return 0
}

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	if address, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		return address.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}

// address returns the visitor's address, as far as the trusted proxies tell it.
func (s *Server) address(ctx *fasthttp.RequestCtx) netip.Addr {
	var forwardedFor []byte
	if headers := ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor); len(headers) == 1 {
		forwardedFor = headers[0]
	} else {
		// A proxy may add a second header instead of appending to the one that the visitor sent.
		forwardedFor = bytes.Join(headers, []byte(","))
	}
	return s.options.TrustedProxies.Address(peer(ctx), stringOf(forwardedFor))
}

// country returns the code that a trusted proxy sent, or else that of the visitor's address, or "".
func (s *Server) country(ctx *fasthttp.RequestCtx) string {
	const unknown = "XX" // as Cloudflare sends it
	var told string
	if s.options.CountryHeader != "" && s.options.TrustedProxies.Trust(peer(ctx)) {
		told = visitor.Country(header(ctx, s.options.CountryHeader))
	}
	if s.options.GeoIP == nil || told != "" && told != unknown {
		return told
	}
	return cmp.Or(s.options.GeoIP.Country(s.address(ctx)), told)
}

func (s *Server) describeVisitor(ctx *fasthttp.RequestCtx, link index.LinkID) route.Visitor {
	userAgent := stringOf(ctx.UserAgent())
	return route.Visitor{
		Platform:   s.agents.Read(userAgent).Platform,
		Language:   visitor.Language(header(ctx, fasthttp.HeaderAcceptLanguage)),
		Country:    s.country(ctx),
		Percentile: visitor.Percentile(s.address(ctx), userAgent, link),
	}
}

// logAccess logs a request. It leaves out the query, which may hold tokens.
func (s *Server) logAccess(ctx *fasthttp.RequestCtx, result outcome) {
	clip := func(text string) string { return strings.Clone(text[:min(len(text), 512)]) }
	req := readRequest(ctx)
	s.options.Logger.LogAttrs(ctx, slog.LevelInfo, "Request",
		slog.String("method", clip(stringOf(ctx.Method()))),
		slog.String("host", clip(req.host)),
		slog.String("path", clip(req.path)),
		slog.Int("status", ctx.Response.StatusCode()),
		slog.String("outcome", outcomeNames[result]),
		slog.String("visitor", s.address(ctx).String()),
		slog.Float64("seconds", age(ctx).Seconds()),
	)
}
