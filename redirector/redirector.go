// Package redirector serves short URLs from memory. This package starts the index, the server, the
// click counter and the saving of snapshots, and stops them in an order that lets every request finish.
package redirector

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/internal/watch"
	"github.com/shortlink-operator/shortlink/redirector/clicks"
	"github.com/shortlink-operator/shortlink/redirector/index"
	"github.com/shortlink-operator/shortlink/redirector/server"
)

// +kubebuilder:rbac:groups=shortlink.dev,resources=shortlinks;linkdomains;codeclaims;linkblocks,verbs=list;watch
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

	access          *access
	saver           *saver
	servingSnapshot prometheus.Gauge
}

// New prepares a Redirector. It makes no request.
func New(cfg *rest.Config, options Options) (*Redirector, error) {
	x := index.New()
	cfg, access := observeAccess(cfg)
	follower, err := index.NewFollower(cfg, x, watch.NewHealth(options.Registry))
	if err != nil {
		return nil, err
	}
	watch.RegisterUsage(options.Registry, follower.Usage)
	if options.Stats != nil {
		options.Clicks = clicks.NewCounter(options.Registry)
	}
	return &Redirector{
		options: options, index: x, follower: follower, server: server.New(x, options.Options),
		access: access, saver: newSaver(x, follower.Usage().LimitBytes, options),
		servingSnapshot: promauto.With(options.Registry).NewGauge(prometheus.GaugeOpts{
			Name: "shortlink_snapshot_serving", Help: "1 while the redirector answers from its snapshot, because it has not yet read the cluster.",
		}),
	}, nil
}

// Ready reports whether the redirector has a complete index or a snapshot to answer from, and is not stopping.
func (r *Redirector) Ready() bool { return r.server.Ready() }

// Run serves on listener until ctx ends, and then drains.
func (r *Redirector) Run(ctx context.Context, listener net.Listener) error {
	// The watches outlive ctx, so that the index stays up to date while the server drains.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	go r.follower.Run(following)
	answerable := make(chan struct{})
	finishers := []func(){r.startOpeningAndSaving(following, listener.Addr(), answerable)}
	if r.options.Stats != nil {
		finishers = append(finishers, r.startFlushing(following))
	}
	defer runTogether(finishers)

	// Until Serve is called, visitors wait in the listener's queue, which is better than a 503.
	select {
	case <-answerable:
	case <-time.After(restoreWait):
	case <-ctx.Done():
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

// startFlushing starts writing clicks to the database, and folding its journal. It returns a function
// that writes the last of them, to be called after the server has stopped.
func (r *Redirector) startFlushing(ctx context.Context) (finish func()) {
	flusher := clicks.NewFlusher(r.options.Clicks, r.options.Stats, r.options.Logger, r.options.Registry)
	folder := stats.NewFolder(r.options.Stats, clock.RealClock{}, r.options.Logger, r.options.Registry)
	running, stop := context.WithCancel(ctx)
	var flushing sync.WaitGroup
	flushing.Go(func() { flusher.Run(running, r.options.FlushInterval) })
	flushing.Go(func() { folder.Run(running, r.options.FlushInterval) })
	return func() {
		stop()
		flushing.Wait()
		deadline, cancel := context.WithTimeout(ctx, finalFlushTimeout)
		defer cancel()
		flusher.Finish(deadline)
		if err := folder.Fold(deadline); err != nil {
			r.options.Logger.Warn("Stopping before the journal is folded; the next redirector will do that", "err", err)
		}
	}
}

// startOpeningAndSaving opens the server and, once the index is complete, starts saving it. It returns
// a function that saves the last changes, to be called after the server has stopped.
func (r *Redirector) startOpeningAndSaving(ctx context.Context, address net.Addr, answerable chan<- struct{}) (finish func()) {
	running, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if r.open(running, address, answerable) && r.options.SnapshotFile != "" {
			r.saver.run(running)
		}
	}()
	return func() {
		stop()
		select {
		case <-done:
		case <-time.After(finalSaveTimeout):
			r.options.Logger.Warn("Stopping before the snapshot is saved", "file", r.options.SnapshotFile)
		}
	}
}

// runTogether lets the disk and the database share what is left of the pod's grace period.
func runTogether(finishers []func()) {
	var running sync.WaitGroup
	for _, finish := range finishers {
		running.Go(finish)
	}
	running.Wait()
}
