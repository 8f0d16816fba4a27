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

// Elector holds the lowest free Lease, and keeps a Membership current.
type Elector struct {
	Membership

	leases   leaseclient.LeaseInterface
	clock    clock.WithTicker
	identity string
	stride   int
	duration time.Duration

	sightings map[int]sighting
	lastPoll  time.Time
	held      *coordinationv1.Lease // nil while standing by
	renewed   time.Time
	workFrom  time.Time
}

// sighting is a Lease, and when this replica first saw that version of it.
// Expiry is judged from that, since the holder's clock may be anywhere.
type sighting struct {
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

// Start runs until ctx ends. It leaves the Lease held: see Release.
func (e *Elector) Start(ctx context.Context) error {
	logger := log.FromContext(ctx).WithName("shard")
	ticker := e.clock.NewTicker(pollInterval)
	defer ticker.Stop()
	for failing := false; ; {
		err := e.poll(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logger.Error(err, "Cannot keep up with the shard Leases; trying on")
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

func (e *Elector) observe(ctx context.Context) error {
	list, err := e.leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Leases: %w", err)
	}
	// After an outage nobody could renew, so everyone gets a full term again.
	now := e.clock.Now()
	continuous := now.Sub(e.lastPoll) < e.duration/2
	sightings := map[int]sighting{}
	e.held = nil
	for i := range list.Items {
		lease := &list.Items[i]
		shard, ok := shardOf(lease)
		if !ok {
			continue
		}
		seen := sighting{lease: lease, since: now}
		if old, ok := e.sightings[shard]; ok && continuous && old.lease.ResourceVersion == lease.ResourceVersion {
			seen.since = old.since
		}
		sightings[shard] = seen
		if holder(lease) == e.identity && e.held == nil {
			e.held = lease
		}
	}
	e.sightings, e.lastPoll = sightings, now
	return nil
}

func (e *Elector) acquire(ctx context.Context) error {
	for shard := range e.stride {
		if e.isLive(shard) {
			continue
		}
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leasePrefix + strconv.Itoa(shard)}}
		if seen, ok := e.sightings[shard]; ok {
			lease = seen.lease.DeepCopy()
		}
		lease.Spec.AcquireTime = new(metav1.NewMicroTime(e.clock.Now()))
		if len(e.others(shard)) > 0 {
			// Let the others notice first, or for a moment two would work on one link.
			e.workFrom = e.clock.Now().Add(2 * pollInterval)
		}
		if err := e.write(ctx, lease); !errors.Is(err, errLost) {
			return err
		}
		e.sightings[shard] = sighting{lease: lease, since: e.clock.Now()} // live, under whoever won it
	}
	return nil
}

var errLost = errors.New("another replica wrote the Lease first")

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
		return errLost
	case err != nil:
		return fmt.Errorf("writing Lease %s: %w", lease.Name, err)
	}
	e.held, e.renewed = written, now
	return nil
}

func (e *Elector) currentView() view {
	now := e.clock.Now()
	if e.held == nil || now.Sub(e.renewed) >= e.duration || now.Before(e.workFrom) {
		return view{own: None, live: e.others(None)}
	}
	own, _ := shardOf(e.held)
	live := append(e.others(own), own)
	slices.Sort(live)
	return view{own: own, live: live}
}

// others returns the live shards, less one.
func (e *Elector) others(except int) []int {
	var live []int
	for shard := range e.sightings {
		if shard != except && e.isLive(shard) {
			live = append(live, shard)
		}
	}
	slices.Sort(live)
	return live
}

func (e *Elector) isLive(shard int) bool {
	seen, ok := e.sightings[shard]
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
