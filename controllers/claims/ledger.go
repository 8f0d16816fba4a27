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
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// errLimit means that a claim does not exist and that its namespace may have no more.
var errLimit = errors.New("the namespace has reached maxCodesPerNamespace")

// ErrNearLimit means that creates under way may use up the namespace's last
// codes. Whether they did is known in a moment.
var ErrNearLimit = errors.New("the namespace may have reached maxCodesPerNamespace")

// Change is a claim's coming, changing or going, reported once the Ledger knows of it.
type Change struct {
	// Before is nil for a new claim, and After for a deleted one.
	Before, After *v1.CodeClaim
	// UsesChanged is true if Tally.Uses has a new answer for the claim's domain.
	UsesChanged bool
}

// Ledger is one replica's access to claims: the cache, plus its own writes
// that the cache does not show yet.
type Ledger struct {
	*Tally
	cache  client.Reader
	live   client.Client
	synced func() bool

	byHolder  watch.Index[v1.CodeClaim]
	byMention watch.Index[v1.ShortLink]

	mu sync.Mutex
	// unseen holds, by claim name, creates that were or may have been carried out.
	// Two links can try for one name, and neither may forget the other's attempt.
	unseen    map[string]map[v1.LinkReference]*v1.CodeClaim
	listeners []func(Change)
}

// NewLedger returns a Ledger over a cache that has not started, and a client that reads live.
func NewLedger(ctx context.Context, informers cache.Cache, live client.Client, stride int) (*Ledger, error) {
	l := &Ledger{Tally: newTally(stride), cache: informers, live: live, unseen: map[string]map[v1.LinkReference]*v1.CodeClaim{}}
	var err error
	if l.byHolder, err = watch.NewIndex(ctx, informers, "byHolder", holderKeys); err != nil {
		return nil, err
	}
	if l.byMention, err = watch.NewIndex(ctx, informers, "byMention", mentionKeys); err != nil {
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

// OnChange has listener called for every Change.
func (l *Ledger) OnChange(listener func(Change)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners = append(l.listeners, listener)
}

func (l *Ledger) observe(before, after *v1.CodeClaim) {
	l.mu.Lock()
	added, removed := l.count(after, +1), l.count(before, -1)
	if after != nil {
		delete(l.unseen, after.Name)
	}
	listeners := l.listeners
	l.mu.Unlock()
	for _, listener := range listeners {
		listener(Change{Before: before, After: after, UsesChanged: added || removed})
	}
}

// Forget drops what is remembered of creates for a link that is gone, if they never happened.
func (l *Ledger) Forget(ctx context.Context, link v1.LinkReference) error {
	for _, attempt := range l.attempts(link) {
		claim, err := l.readLive(ctx, attempt.Name)
		if err != nil {
			return err
		}
		if claim == nil {
			l.abandon(attempt)
		}
	}
	return nil
}

// attempts returns the Generated claims for a link that the cache may not show.
// Call it before reading the cache, or a claim could slip between the two.
func (l *Ledger) attempts(link v1.LinkReference) []*v1.CodeClaim {
	l.mu.Lock()
	defer l.mu.Unlock()
	var attempts []*v1.CodeClaim
	for _, byLink := range l.unseen {
		if claim := byLink[link]; claim != nil && claim.Spec.Origin == v1.OriginGenerated {
			attempts = append(attempts, claim)
		}
	}
	return attempts
}

// abandon forgets an attempt that is known to have failed.
func (l *Ledger) abandon(attempt *v1.CodeClaim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.unseen[attempt.Name], attempt.Spec.Link)
	if len(l.unseen[attempt.Name]) == 0 {
		delete(l.unseen, attempt.Name)
	}
}

// settle forgets all attempts at a claim that the cache now shows.
func (l *Ledger) settle(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.unseen, name)
}

// find returns the claim of this name, or nil. It reads live if the cache may
// lag a write of this replica's.
func (l *Ledger) find(ctx context.Context, name string) (*v1.CodeClaim, error) {
	l.mu.Lock()
	_, attempted := l.unseen[name]
	l.mu.Unlock()
	claim, err := read(ctx, l.cache, name)
	switch {
	case attempted && claim != nil:
		l.settle(name)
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

// create creates a claim unless one of its name exists, and returns whichever
// then does. An existing one may well be the caller's own, from a lost reply.
func (l *Ledger) create(ctx context.Context, wanted *v1.CodeClaim, limit int) (claim *v1.CodeClaim, created bool, err error) {
	if full := l.begin(wanted, limit); full != nil {
		if claim, err = l.readLive(ctx, wanted.Name); claim == nil && err == nil {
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
	// Only a generated code needs remembering: any other is found again from the spec.
	if wanted.Spec.Origin != v1.OriginGenerated || err == nil && claim.Spec.Link != wanted.Spec.Link {
		l.abandon(wanted)
	}
	if err != nil {
		return nil, false, fmt.Errorf("claiming code %q: %w", wanted.Spec.Code, err)
	}
	return claim, false, nil
}

// begin remembers an attempt to create wanted, unless its namespace is at the limit.
func (l *Ledger) begin(wanted *v1.CodeClaim, limit int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.inNamespace(wanted.Spec.Domain, wanted.Spec.Link.Namespace)
	switch {
	case held >= limit:
		return errLimit
	case held+len(l.unseen) >= limit && held+l.unseenBeside(wanted) >= limit:
		return ErrNearLimit
	}
	if l.unseen[wanted.Name] == nil {
		l.unseen[wanted.Name] = map[v1.LinkReference]*v1.CodeClaim{}
	}
	l.unseen[wanted.Name][wanted.Spec.Link] = wanted
	return nil
}

// unseenBeside counts the other unseen claims of a claim's domain and namespace.
func (l *Ledger) unseenBeside(claim *v1.CodeClaim) (n int) {
	for name, byLink := range l.unseen {
		for link, other := range byLink {
			if name != claim.Name && link.Namespace == claim.Spec.Link.Namespace && other.Spec.Domain == claim.Spec.Domain {
				n++
				break
			}
		}
	}
	return n
}
