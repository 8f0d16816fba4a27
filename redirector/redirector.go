// Package redirector serves short URLs from memory. This package starts the index, the server and
// the click counter, and stops them in an order that lets every request finish.
package redirector

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/shortlink-operator/shortlink/internal/watch"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/server"
)

// +kubebuilder:rbac:groups=shortlink.dev,resources=shortlinks;linkdomains;codeclaims,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// finalFlushTimeout is how long a stopping redirector waits for the database.
const finalFlushTimeout = 8 * time.Second

// Options configures a Redirector.
type Options struct {
	server.Options
	// DrainPeriod is how long the redirector goes on answering after it is told to stop.
	DrainPeriod time.Duration
	// FlushInterval is how often clicks are written to Stats. A crash loses the clicks since the last write.
	FlushInterval time.Duration
	// SnapshotFile is where the redirector saves what it serves, for a start without the API server.
	// If it is empty, nothing is saved.
	SnapshotFile string
}

// Redirector is one redirector process.
type Redirector struct {
	options  Options
	index    *index.Index
	follower *index.Follower
	server   *server.Server
}

// New prepares a Redirector. It makes no request.
func New(cfg *rest.Config, options Options) (*Redirector, error) {
	x := index.New()
	follower, err := index.NewFollower(cfg, x, watch.NewHealth(options.Registry))
	if err != nil {
		return nil, err
	}
	if options.Stats != nil {
		options.Clicks = clicks.NewCounter(options.Registry)
	}
	return &Redirector{options: options, index: x, follower: follower, server: server.New(x, options.Options)}, nil
}

// Ready reports whether the index is complete, and the redirector is not stopping.
func (r *Redirector) Ready() bool { return r.server.Ready() }

// Run serves on listener until ctx ends, and then drains.
func (r *Redirector) Run(ctx context.Context, listener net.Listener) error {
	// The watches outlive ctx, so that the index stays up to date while the server drains.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	go r.follower.Run(following)
	go r.openWhenSynced(ctx, listener.Addr())
	if r.options.Stats != nil {
		defer r.startFlushing(following)()
	}

	stopped := make(chan error, 1)
	go func() { stopped <- r.server.Serve(listener) }()
	select {
	case err := <-stopped:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}

	r.options.Logger.Info("Draining", "period", r.options.DrainPeriod.String())
	r.server.Drain()
	time.Sleep(r.options.DrainPeriod)
	deadline, cancel := context.WithTimeout(following, server.RequestTimeout+time.Second)
	defer cancel()
	if err := r.server.Shutdown(deadline); err != nil {
		r.options.Logger.Warn("Stopping with requests unanswered", "err", err)
	}
	return nil
}

// startFlushing starts writing clicks to the database. It returns a function that writes the last
// of them, to be called after the server has stopped.
func (r *Redirector) startFlushing(ctx context.Context) (finish func()) {
	flusher := clicks.NewFlusher(r.options.Clicks, r.options.Stats, r.options.Logger, r.options.Registry)
	running, stop := context.WithCancel(ctx)
	var flushing sync.WaitGroup
	flushing.Go(func() { flusher.Run(running, r.options.FlushInterval) })
	return func() {
		stop()
		flushing.Wait()
		deadline, cancel := context.WithTimeout(ctx, finalFlushTimeout)
		defer cancel()
		flusher.Finish(deadline)
	}
}

func (r *Redirector) openWhenSynced(ctx context.Context, address net.Addr) {
	synced := func(context.Context) (bool, error) { return r.follower.HasSynced(), nil }
	if wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, synced) == nil {
		r.server.Open()
		size := r.index.Size()
		r.options.Logger.Info("Ready", "address", address.String(), "domains", size.Domains, "links", size.Links, "claims", size.Claims)
	}
}
