package claims

import (
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/internal/index"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// errLimit means that a claim does not exist, and that its namespace may not create any more.
var errLimit = errors.New("the namespace has reached maxCodesPerNamespace")

// ErrNearLimit means that creates which are still in flight may use up the namespace's last codes. The
// caller should retry shortly, when their outcome is known.
var ErrNearLimit = errors.New("the namespace may have reached maxCodesPerNamespace")

// Change describes a claim that was created, updated or deleted. It is reported after the Ledger has taken
// it into account.
type Change struct {
	// Before is nil for a new claim, and After for a deleted one.
	Before, After *v1.CodeClaim
	// UsesChanged is true if Tally.Uses has a new answer for the claim's domain.
	UsesChanged bool
}

// Ledger is how one replica reads and creates claims. It reads from the cache, and remembers its own
// creates until the cache shows them.
type Ledger struct {
	*Tally
	cache  client.Reader
	live   client.Client
	synced func() bool

	byHolder  index.Index[v1.CodeClaim]
	byMention index.Index[v1.ShortLink]

	mu sync.Mutex
	// pending holds the attempts to create a claim that succeeded or may have, and that the cache does not
	// show yet. It is keyed by the claim's name and then by link, because two links can try for one name
	// and each attempt must be remembered.
	pending   map[string]map[v1.LinkReference]*v1.CodeClaim
	listeners []func(Change)
}

// NewLedger returns a Ledger. The cache must not have started yet, and live must read from the API server
// directly.
func NewLedger(ctx context.Context, informers cache.Cache, live client.Client, stride int) (*Ledger, error) {
	l := &Ledger{Tally: newTally(stride), cache: informers, live: live, pending: map[string]map[v1.LinkReference]*v1.CodeClaim{}}
	var err error
	if l.byHolder, err = index.New(ctx, informers, "byHolder", holderKeys); err != nil {
		return nil, err
	}
	if l.byMention, err = index.New(ctx, informers, "byMention", mentionKeys); err != nil {
		return nil, err
	}
	informer, err := informers.GetInformer(ctx, &v1.CodeClaim{})
	if err != nil {
		return nil, err
	}
	registration, err := informer.AddEventHandler(watch.Handler(l.observe))
	if err != nil {
		return nil, err
	}
	l.synced = registration.HasSynced
	return l, nil
}

// HasSynced reports whether the Tally covers every claim that existed at the start.
func (l *Ledger) HasSynced() bool { return l.synced() }

// OnChange registers a listener that is called for every Change.
func (l *Ledger) OnChange(listener func(Change)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners = append(l.listeners, listener)
}

func (l *Ledger) observe(before, after *v1.CodeClaim) {
	l.mu.Lock()
	added, removed := l.count(after, +1), l.count(before, -1)
	if after != nil {
		delete(l.pending, after.Name)
	}
	listeners := l.listeners
	l.mu.Unlock()
	for _, listener := range listeners {
		listener(Change{Before: before, After: after, UsesChanged: added || removed})
	}
}

// Forget is called when a link has been deleted. It drops the link's attempts to create a claim that turn
// out to have failed.
func (l *Ledger) Forget(ctx context.Context, link v1.LinkReference) error {
	for _, attempt := range l.attempts(link) {
		claim, err := l.readLive(ctx, attempt.Name)
		if err != nil {
			return err
		}
		if claim == nil {
			l.dropAttempt(attempt)
		}
	}
	return nil
}

// attempts returns this replica's attempts to create a Generated claim for a link that the cache may not
// show yet. Call it before reading the cache. In the other order, a claim that reaches the cache between
// the two reads would be missed by both.
func (l *Ledger) attempts(link v1.LinkReference) []*v1.CodeClaim {
	l.mu.Lock()
	defer l.mu.Unlock()
	var attempts []*v1.CodeClaim
	for _, byLink := range l.pending {
		if claim := byLink[link]; claim != nil && claim.Spec.Origin == v1.OriginGenerated {
			attempts = append(attempts, claim)
		}
	}
	return attempts
}

// dropAttempt forgets an attempt that is known to have failed.
func (l *Ledger) dropAttempt(attempt *v1.CodeClaim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pending[attempt.Name], attempt.Spec.Link)
	if len(l.pending[attempt.Name]) == 0 {
		delete(l.pending, attempt.Name)
	}
}

// clearPending forgets all attempts to create a claim, once the cache shows that claim.
func (l *Ledger) clearPending(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pending, name)
}

// find returns the claim with this name, or nil. It reads from the API server if this replica has tried to
// create the claim and the cache does not show it yet.
func (l *Ledger) find(ctx context.Context, name string) (*v1.CodeClaim, error) {
	l.mu.Lock()
	_, attempted := l.pending[name]
	l.mu.Unlock()
	claim, err := read(ctx, l.cache, name)
	switch {
	case attempted && claim != nil:
		l.clearPending(name)
	case attempted && err == nil:
		return l.readLive(ctx, name)
	}
	return claim, err
}

func (l *Ledger) readLive(ctx context.Context, name string) (*v1.CodeClaim, error) {
	return read(ctx, l.live, name)
}

func read(ctx context.Context, reader client.Reader, name string) (*v1.CodeClaim, error) {
	claim := &v1.CodeClaim{}
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, claim); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return claim, nil
}

// create creates a claim and returns it. If a claim of that name already exists, it returns that one. The
// existing claim may be the caller's own, from an earlier create whose reply was lost.
func (l *Ledger) create(ctx context.Context, wanted *v1.CodeClaim, limit int) (claim *v1.CodeClaim, created bool, err error) {
	if full := l.addPending(wanted, limit); full != nil {
		// The claim may have reached the cache since the caller looked, and be the very one that filled the
		// namespace. A live read is not needed: if the claim arrives later, it queues the link again.
		if claim, err = l.find(ctx, wanted.Name); claim == nil && err == nil {
			err = full
		}
		return claim, false, err
	}

	claim = wanted.DeepCopy()
	if err = l.live.Create(ctx, claim); err == nil {
		return claim, true, nil
	}
	if apierrors.IsAlreadyExists(err) {
		if claim, err = l.readLive(ctx, wanted.Name); claim == nil && err == nil {
			err = errors.New("it was released just now")
		}
	}
	// Only an attempt at a generated code must be remembered. Any other code is in the link's spec, so the
	// next reconcile looks it up again.
	if wanted.Spec.Origin != v1.OriginGenerated || err == nil && claim.Spec.Link != wanted.Spec.Link {
		l.dropAttempt(wanted)
	}
	if err != nil {
		return nil, false, fmt.Errorf("claiming code %q: %w", wanted.Spec.Code, err)
	}
	return claim, false, nil
}

// addPending records an attempt to create a claim. It returns an error instead if the namespace has
// reached its limit, or may reach it through attempts that are pending.
func (l *Ledger) addPending(wanted *v1.CodeClaim, limit int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.claimsInNamespace(wanted.Spec.Domain, wanted.Spec.Link.Namespace)
	switch {
	case held >= limit:
		return errLimit
	case held+len(l.pending) >= limit && held+l.otherPending(wanted) >= limit:
		return ErrNearLimit
	}
	if l.pending[wanted.Name] == nil {
		l.pending[wanted.Name] = map[v1.LinkReference]*v1.CodeClaim{}
	}
	l.pending[wanted.Name][wanted.Spec.Link] = wanted
	return nil
}

// otherPending counts the pending claims with the same domain and namespace as claim, other than claim
// itself.
func (l *Ledger) otherPending(claim *v1.CodeClaim) (n int) {
	for name, byLink := range l.pending {
		for link, other := range byLink {
			if name != claim.Name && link.Namespace == claim.Spec.Link.Namespace && other.Spec.Domain == claim.Spec.Domain {
				n++
				break
			}
		}
	}
	return n
}
