// Package restapi serves goo.gl's URL Shortener API, v1.
//
// A caller's key is a Kubernetes bearer token. It goes to the API server and
// nowhere else, and the API server decides what the caller may do. The
// process's own account only reads, and until a caller is authorised it is told
// no more than a visitor of a short URL would learn.
package restapi

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/shortlink-operator/shortlink/internal/connections"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// +kubebuilder:rbac:groups=shortlink.dev,resources=shortlinks,verbs=get;list;watch
// +kubebuilder:rbac:groups=shortlink.dev,resources=linkdomains;codeclaims;linkblocks,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

const (
	maxConnections = 1024
	maxHeaderBytes = 64 << 10
	readTimeout    = 10 * time.Second
	// backendTimeout is what a request may spend on the API server and the database.
	backendTimeout = 10 * time.Second
)

// Options configures a Server.
type Options struct {
	// Namespace is used for a request that does not name one.
	Namespace       string
	AllowKeyInQuery bool

	Reuse Reuse
	// ReuseWindow and ReuseEntries bound the table of ReuseRecent.
	ReuseWindow  time.Duration
	ReuseEntries int
	// ReadyTimeout is how long shortening waits for a controller.
	ReadyTimeout time.Duration
	// RateLimit is how many requests a second one caller may make, and RateBurst how many at once.
	RateLimit, RateBurst int

	// CertFile and KeyFile turn TLS on.
	CertFile, KeyFile string
	// DrainPeriod is how long the server goes on answering after it is told to stop.
	DrainPeriod time.Duration

	// Stats is nil without a database.
	Stats    *stats.Store
	Clock    clock.PassiveClock
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// Server is one API process.
type Server struct {
	options     Options
	gateway     *gateway
	catalog     *catalog
	names       *namer
	limiter     *limiter
	metrics     *metrics
	certificate *certwatcher.CertWatcher // nil without TLS
	stopping    atomic.Bool
}

// New prepares a Server. It makes no request.
func New(cfg *rest.Config, options Options) (*Server, error) {
	s := &Server{
		options: options,
		names:   newNamer(options),
		limiter: newLimiter(options),
		metrics: newMetrics(options.Registry),
	}
	var err error
	if s.gateway, err = newGateway(cfg); err != nil {
		return nil, err
	}
	if s.catalog, err = newCatalog(cfg, watch.NewHealth(options.Registry)); err != nil {
		return nil, err
	}
	watch.RegisterUsage(options.Registry, s.catalog.keeper.Usage)
	if options.CertFile != "" {
		if s.certificate, err = certwatcher.New(options.CertFile, options.KeyFile); err != nil {
			return nil, fmt.Errorf("cannot load the certificate: %w: give a PEM pair with --tls-cert-file and --tls-key-file", err)
		}
	}
	return s, nil
}

// Ready reports whether the catalog is complete, and the server is not stopping.
func (s *Server) Ready() bool { return s.catalog.hasSynced() && !s.stopping.Load() }

// Run serves on listener until ctx ends, and then drains.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	// The watches outlive ctx, so that the catalog stays up to date while the server drains.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	go s.catalog.follow(following)

	server := &http.Server{
		Handler:        http.HandlerFunc(s.serveHTTP),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   readTimeout + s.requestTimeout() + cleanUpTimeout,
		IdleTimeout:    connections.IdleTimeout,
		ConnContext:    withConn,
		ErrorLog:       slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	stopped := make(chan error, 2)
	listener = limitedListener{listener, connections.NewSet(maxConnections)}
	if s.certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: s.certificate.GetCertificate, MinVersion: tls.VersionTLS12})
		go func() { stopped <- s.certificate.Start(following) }()
	}
	go func() { stopped <- server.Serve(listener) }()
	s.options.Logger.Info("Listening", "address", listener.Addr().String(), "tls", s.certificate != nil, "reuse", s.options.Reuse)
	select {
	case err := <-stopped:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}

	s.options.Logger.Info("Draining", "period", s.options.DrainPeriod.String())
	s.stopping.Store(true)
	time.Sleep(s.options.DrainPeriod)
	deadline, cancel := context.WithTimeout(following, s.requestTimeout())
	defer cancel()
	if err := server.Shutdown(deadline); err != nil {
		s.options.Logger.Warn("Stopping with requests unanswered", "err", err)
	}
	return nil
}

func (s *Server) requestTimeout() time.Duration { return backendTimeout + s.options.ReadyTimeout }
