// Package server is the redirector's listener. It redirects from the index
// alone. Pages and QR codes cost more, and are shed before redirects suffer.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"
	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// The listener's limits.
const (
	// MaxHeaderBytes bounds the request line and headers together. A parent
	// domain's cookies come along with every click, so it is generous.
	MaxHeaderBytes = 32 << 10
	// MaxBodyBytes is how much of a body is read, and discarded, before the
	// connection is closed instead.
	MaxBodyBytes = 1 << 20
	// RequestTimeout bounds the reading of a request, and AnswerTimeout that and the writing of its answer.
	RequestTimeout = 5 * time.Second
	AnswerTimeout  = 2 * RequestTimeout
	// IdleTimeout is above that of common proxies, so that they close first.
	IdleTimeout = 2 * time.Minute
)

// Options configures a Server.
type Options struct {
	// MaxConnections is how many are kept. For one more, one that has long been waiting for its client is closed.
	MaxConnections int
	TrustedProxies visitor.Proxies
	// CountryHeader is where a trusted proxy puts the visitor's country.
	CountryHeader string
	// AccessLog logs every request.
	AccessLog bool
	// Stats is the statistics database, and Clicks counts for it. Both are nil if there is none.
	Stats  *stats.Store
	Clicks *clicks.Counter

	Logger   *slog.Logger
	Registry prometheus.Registerer
	Clock    clock.PassiveClock
}

// Server answers visitors.
type Server struct {
	options  Options
	index    *index.Index
	metrics  *metrics
	agents   visitor.Agents
	http     *fasthttp.Server
	open     atomic.Bool
	draining atomic.Bool

	connections *connections

	workers gate
	images  cache[qrImage, []byte]
	reports *reports // nil without a database
}

// New returns a Server that answers 503 until it is opened.
func New(x *index.Index, options Options) *Server {
	s := &Server{options: options, index: x, metrics: newMetrics(options.Registry, x), workers: newGate(pageWorkers(), MaxWaitingPages)}
	if options.Stats != nil {
		s.reports = newReports(options.Stats.Report, options)
	}
	fasthttp.SetBodySizePoolLimit(ordinaryBytes, 2*ordinaryBytes)
	s.http = &fasthttp.Server{
		Handler:      s.handle,
		ErrorHandler: s.refuse,
		Logger:       quiet{},
		ConnState:    trackState,
		// Past MaxConnections and this room for a rush, when none has waited long, a new one gets a 503.
		Concurrency:     options.MaxConnections + options.MaxConnections/4 + 16,
		ReadBufferSize:  MaxHeaderBytes,
		LazyRequestTime: true,
		// A body is streamed, or its announced length would be allocated before it
		// arrives. Refusing it instead would break 307 and 308.
		StreamRequestBody:            true,
		MaxRequestBodySize:           4 << 10,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		CloseOnShutdown:              true,
	}
	s.agents.Read("") // builds the parser, which would hold up the first visitors
	s.connections = &connections{limit: options.MaxConnections, open: map[*conn]struct{}{}}
	countShedConnections(options.Registry, s.connections.evicted.Load, s.http.GetRejectedConnectionsCount)
	return s
}

// Serve answers on l until Shutdown.
func (s *Server) Serve(l net.Listener) error { return s.http.Serve(listener{l, s.connections}) }

// Open starts the answering. Before the index is complete, a 404 or 410 could be a lie.
func (s *Server) Open() { s.open.Store(true) }

// Drain makes every answer close its connection, so that a proxy moves on by
// itself. Closing an idle connection under it would race its next request.
func (s *Server) Drain() { s.draining.Store(true) }

// Ready reports whether the server should be sent traffic.
func (s *Server) Ready() bool { return s.open.Load() && !s.draining.Load() }

// Shutdown stops listening, and waits for the requests under way.
func (s *Server) Shutdown(ctx context.Context) error { return s.http.ShutdownWithContext(ctx) }

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	defer s.survive(ctx)
	result := s.answer(ctx)
	s.metrics.observe(result, age(ctx))
	if s.options.AccessLog {
		s.logAccess(ctx, result)
	}
	if !discardBody(ctx) || s.draining.Load() {
		ctx.SetConnectionClose()
	}
	if !keepsBuffers(ctx) {
		dropBuffers(ctx)
	}
}

// survive keeps a panic to its own request; fasthttp would let it end the process.
func (s *Server) survive(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		s.options.Logger.Error("A request panicked", "cause", cause, "stack", string(debug.Stack()))
		s.fail(ctx, failed, fasthttp.StatusInternalServerError, "Internal error.")
	}
}

// refuse answers a request that could not be read.
func (s *Server) refuse(ctx *fasthttp.RequestCtx, err error) {
	var tooLarge *fasthttp.ErrSmallBuffer
	var network net.Error
	switch {
	case errors.As(err, &tooLarge):
		s.fail(ctx, badRequest, fasthttp.StatusRequestHeaderFieldsTooLarge, "The URL and headers may have 32 KiB in all.")
	case errors.Is(err, errCrowded):
		s.fail(ctx, shed, fasthttp.StatusServiceUnavailable, "Too many large requests are arriving slowly. Try again.")
	case errors.As(err, &network) && network.Timeout():
		s.fail(ctx, badRequest, fasthttp.StatusRequestTimeout, "A request must arrive within 5 seconds.")
	default:
		s.fail(ctx, badRequest, fasthttp.StatusBadRequest, "The request is malformed.")
	}
}

func (s *Server) fail(ctx *fasthttp.RequestCtx, result outcome, statusCode int, message string) {
	s.metrics.requests[result].Inc()
	dropBuffers(ctx)
	ctx.Error(message+"\n", statusCode)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, noStore)
	ctx.SetConnectionClose()
}

// chunked is the ContentLength of a body that has none.
const chunked = -1

// discardBody reports whether the connection is left at the start of the next request.
func discardBody(ctx *fasthttp.RequestCtx) bool {
	length := ctx.Request.Header.ContentLength()
	if length <= 0 && length != chunked || !ctx.Request.IsBodyStream() {
		return true
	}
	_, err := io.CopyN(io.Discard, ctx.RequestBodyStream(), MaxBodyBytes+1)
	return errors.Is(err, io.EOF)
}

// quiet drops fasthttp's own log, which any visitor could fill. Refused requests are counted instead.
type quiet struct{}

func (quiet) Printf(string, ...any) {}
