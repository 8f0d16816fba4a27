package redirector

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/shortlink-operator/shortlink/redirector/index"
)

// A restarted container is still among its Service's endpoints, and stays there for as long as the
// API server is down, so it gets visitors whether or not it is ready. It therefore serves its
// snapshot as soon as it has read it, and does not wait to see whether the first lists will fail.
// That also covers the seconds that they take in a large cluster.

// restoreWait is the longest that visitors are kept waiting for the snapshot. After that they get
// 503 until it has been read.
const restoreWait = 5 * time.Second

// snapshot is an index that was read from the snapshot file.
type snapshot struct {
	index *index.Index
	saved time.Time
}

// open opens the server on the snapshot, if there is one, and then on the cluster's objects. It closes
// answerable once visitors have no more to gain by waiting. It reports whether the cluster was read
// before ctx ended.
func (r *Redirector) open(ctx context.Context, address net.Addr, answerable chan<- struct{}) bool {
	ctx, releaseSnapshot := context.WithCancel(ctx)
	defer releaseSnapshot()
	synced := make(chan struct{})
	go func() {
		hasSynced := func(context.Context) (bool, error) { return r.follower.HasSynced(), nil }
		if wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, hasSynced) == nil {
			close(synced)
		}
	}()

	// holding ends early if the snapshot and the cluster's objects do not fit into memory together.
	holding, revoke := context.WithCancel(ctx)
	defer revoke()
	fromSnapshot := r.openOnSnapshot(holding, revoke, address, synced)
	if r.follower.HasSynced() {
		r.server.Open() // This must precede the first answer.
	}
	close(answerable)
	select {
	case <-synced:
	case <-holding.Done():
		if fromSnapshot && ctx.Err() == nil && !r.follower.HasSynced() {
			r.dropSnapshot()
		}
	}
	select {
	case <-ctx.Done():
		return false
	case <-synced:
	}

	r.server.Use(r.index)
	r.server.Open()
	r.servingSnapshot.Set(0)
	size := r.index.Size()
	r.options.Logger.Info("Ready", "address", address.String(), "domains", size.Domains, "links", size.Links, "claims", size.Claims)
	if fromSnapshot {
		r.options.Logger.Info("Changed over from the snapshot to the cluster's objects")
		debug.FreeOSMemory() // An idle redirector would keep the snapshot's memory for minutes.
	}
	return true
}

// dropSnapshot frees the snapshot's memory. Being unready for the rest of the first lists is better than being
// killed at every start, and the API server is there to take the pod out of its Service.
func (r *Redirector) dropSnapshot() {
	r.server.Suspend()
	r.server.Use(r.index)
	r.servingSnapshot.Set(0)
	r.options.Logger.Warn("Dropped the snapshot, because the cluster's objects need its memory; raise the memory limit to serve both")
}

// openOnSnapshot reports whether it opened the server. It gives up if the cluster is read first.
func (r *Redirector) openOnSnapshot(ctx context.Context, revoke func(), address net.Addr, synced <-chan struct{}) bool {
	restored := make(chan *snapshot, 1)
	go func() { restored <- r.restore(ctx, revoke) }()
	select {
	case <-ctx.Done():
	case <-synced:
	case s := <-restored:
		if s == nil {
			break
		}
		r.follower.ShareBlocks(s.index)
		r.server.Use(s.index)
		r.servingSnapshot.Set(1)
		r.server.Open()
		size := s.index.Size()
		r.options.Logger.Info("Serving the snapshot until the cluster has been read", "address", address.String(),
			"file", r.options.SnapshotFile, "saved", s.saved, "domains", size.Domains, "links", size.Links, "claims", size.Claims)
		return true
	}
	return false
}

// restore returns the snapshot, or nil if there is none that may be served. Its memory is set aside until
// ctx ends, or until revoke is called because it is needed.
func (r *Redirector) restore(ctx context.Context, revoke func()) *snapshot {
	file := r.options.SnapshotFile
	if file == "" {
		return nil
	}
	refusal, cancel := context.WithTimeout(ctx, refusalWait)
	defer cancel()
	s, err := readSnapshot(file, func(bytes int) { r.follower.Reserve(ctx, bytes, revoke) })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.options.Logger.Info("There is no snapshot yet", "file", file)
	case err != nil:
		r.options.Logger.Warn("Ignoring the snapshot, which will be replaced once the cluster has been read", "file", file, "err", err)
	case r.access.isForbidden(refusal):
		r.options.Logger.Error("Not serving the snapshot, because the API server forbids reading the cluster: restore the redirector's ClusterRole and its binding", "file", file)
	default:
		return s
	}
	return nil
}

func readSnapshot(name string, reserve func(bytes int)) (*snapshot, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	x, err := index.ReadSnapshot(file, reserve)
	if err != nil {
		return nil, err
	}
	return &snapshot{index: x, saved: info.ModTime()}, nil
}
