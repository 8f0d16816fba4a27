package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	leaseclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	leasePrefix = "shortlink-shard-"
	// A Lease that expires sends no event, so Leases are polled.
	pollInterval = 500 * time.Millisecond
)

// Elector acquires and renews the free Lease with the lowest number, and keeps its Membership up to date.
type Elector struct {
	Membership

	leases   leaseclient.LeaseInterface
	clock    clock.WithTicker
	identity string
	stride   int
	duration time.Duration

	observed map[int]observedLease
	lastPoll time.Time
	held     *coordinationv1.Lease // nil while the replica is on standby
	renewed  time.Time
	// workFrom is when the replica may start work on a shard that it has just acquired.
	workFrom time.Time
}

// observedLease is a Lease, and the time at which this replica first saw that version of it. Expiry is
// measured from that time, not from the one in the Lease, because the holder's clock may be wrong.
type observedLease struct {
	lease *coordinationv1.Lease
	since time.Time
}

// NewElector returns an Elector for a replica with a unique identity.
func NewElector(leases leaseclient.LeaseInterface, clock clock.WithTicker, identity string, stride int, duration time.Duration) *Elector {
	return &Elector{
		Membership: Membership{view: view{own: None}},
		leases:     leases, clock: clock, identity: identity, stride: stride, duration: duration,
	}
}

// Start polls the Leases until ctx ends. It does not give up its own: call Release for that.
func (e *Elector) Start(ctx context.Context) error {
	logger := log.FromContext(ctx).WithName("shard")
	ticker := e.clock.NewTicker(pollInterval)
	defer ticker.Stop()
	for failing := false; ; {
		err := e.poll(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logger.Error(err, "Cannot read or renew the shard Leases; retrying")
		}
		failing = err != nil
		if next := e.currentView(); e.set(next) {
			logger.Info("Shards changed", "own", next.own, "live", next.live, "standingBy", e.held == nil)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C():
		}
	}
}

// Release frees the Lease, so that the other replicas need not wait for it to
// expire. Call it once Start and the reconcilers have returned.
func (e *Elector) Release(ctx context.Context) error {
	if e.held == nil {
		return nil
	}
	// Read it again: a renewal that was cancelled may still have been written.
	lease, err := e.leases.Get(ctx, e.held.Name, metav1.GetOptions{})
	if err == nil && holder(lease) == e.identity {
		lease.Spec.HolderIdentity = nil
		_, err = e.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("releasing Lease %s: %w", e.held.Name, err)
	}
	return nil
}

func (e *Elector) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.duration/2)
	defer cancel()
	if err := e.observe(ctx); err != nil {
		return err
	}
	switch {
	case e.held == nil:
		return e.acquire(ctx)
	case e.clock.Since(e.renewed) >= e.duration/4:
		return e.write(ctx, e.held.DeepCopy())
	}
	return nil
}

// observe lists the Leases, and notes which have changed and which one this replica holds.
func (e *Elector) observe(ctx context.Context) error {
	list, err := e.leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Leases: %w", err)
	}
	// A gap in the polls may mean that the API server was down and nobody could renew. Every Lease then
	// gets its full duration again.
	now := e.clock.Now()
	continuous := now.Sub(e.lastPoll) < e.duration/2
	observed := map[int]observedLease{}
	e.held = nil
	for i := range list.Items {
		lease := &list.Items[i]
		shard, ok := shardOf(lease)
		if !ok {
			continue
		}
		seen := observedLease{lease: lease, since: now}
		if old, ok := e.observed[shard]; ok && continuous && old.lease.ResourceVersion == lease.ResourceVersion {
			seen.since = old.since
		}
		observed[shard] = seen
		if holder(lease) == e.identity && e.held == nil {
			e.held = lease
		}
	}
	e.observed, e.lastPoll = observed, now
	return nil
}

// acquire tries to take the first shard that has no live holder.
func (e *Elector) acquire(ctx context.Context) error {
	for shard := range e.stride {
		if e.isLive(shard) {
			continue
		}
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leasePrefix + strconv.Itoa(shard)}}
		if seen, ok := e.observed[shard]; ok {
			lease = seen.lease.DeepCopy()
		}
		lease.Spec.AcquireTime = new(metav1.NewMicroTime(e.clock.Now()))
		if len(e.otherLiveShards(shard)) > 0 {
			// Wait until the other replicas have seen the new shard, or two of them would briefly work on
			// the same links.
			e.workFrom = e.clock.Now().Add(2 * pollInterval)
		}
		if err := e.write(ctx, lease); !errors.Is(err, errLostRace) {
			return err
		}
		// Another replica won this shard, so count it as live and try the next.
		e.observed[shard] = observedLease{lease: lease, since: e.clock.Now()}
	}
	return nil
}

var errLostRace = errors.New("another replica wrote the Lease first")

// write creates or conditionally updates a Lease in this replica's name.
func (e *Elector) write(ctx context.Context, lease *coordinationv1.Lease) error {
	now := e.clock.Now()
	lease.Spec.HolderIdentity = &e.identity
	lease.Spec.LeaseDurationSeconds = new(int32(e.duration / time.Second)) //nolint:gosec // bounded by its flag
	lease.Spec.RenewTime = new(metav1.NewMicroTime(now))
	var written *coordinationv1.Lease
	var err error
	if lease.ResourceVersion == "" {
		written, err = e.leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		written, err = e.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return errLostRace
	case err != nil:
		return fmt.Errorf("writing Lease %s: %w", lease.Name, err)
	}
	e.held, e.renewed = written, now
	return nil
}

func (e *Elector) currentView() view {
	now := e.clock.Now()
	if e.held == nil || now.Sub(e.renewed) >= e.duration || now.Before(e.workFrom) {
		return view{own: None, live: e.otherLiveShards(None)}
	}
	own, _ := shardOf(e.held)
	live := append(e.otherLiveShards(own), own)
	slices.Sort(live)
	return view{own: own, live: live}
}

// otherLiveShards returns the live shards in order, without except.
func (e *Elector) otherLiveShards(except int) []int {
	var live []int
	for shard := range e.observed {
		if shard != except && e.isLive(shard) {
			live = append(live, shard)
		}
	}
	slices.Sort(live)
	return live
}

func (e *Elector) isLive(shard int) bool {
	seen, ok := e.observed[shard]
	if !ok || holder(seen.lease) == "" {
		return false
	}
	term := time.Duration(ptr.Deref(seen.lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return e.lastPoll.Sub(seen.since) < term
}

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

func shardOf(lease *coordinationv1.Lease) (int, bool) {
	digits, ok := strings.CutPrefix(lease.Name, leasePrefix)
	shard, err := strconv.Atoi(digits)
	return shard, ok && err == nil && shard >= 0
}
