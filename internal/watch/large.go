package watch

import (
	"cmp"
	"context"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// orphanInterval is how long a large link may be missing from its informer before the API server is asked
// whether it still exists. It may have come with a list that failed, and have been deleted since.
const orphanInterval = time.Minute

// largeLinks holds the links that keep more than LargeBytes. Their informer gets only a stub of each,
// because nothing can be taken back from an informer while it is reading a list.
type largeLinks[L any] struct {
	budget  *budget
	client  *rest.RESTClient
	record  func(*v1.ShortLink) *L
	stub    func(*L) *L
	size    func(*L) int
	changed func(stub *L)

	store   cache.Store
	entries map[string]*largeLink[L] // by the store's key
}

// largeLink is the newest version of a large link that has arrived, which the informer may not store yet.
type largeLink[L any] struct {
	holding
	name, version string
	// stub is what the informer was given, and whole is nil while the link is evicted. If the link has
	// become small, they are the same, and the entry lasts only until the informer stores that.
	stub, whole *L
	// arrived is when this version came, and read is when the link was last asked for by name.
	arrived, read time.Time
}

// Link returns a link's record, or nil. If the link is evicted, it returns the stub and true.
func (k *Keeper[L, C]) Link(id v1.LinkReference) (link *L, tooLarge bool) {
	key := cache.NewObjectName(id.Namespace, id.Name).String()
	k.budget.mu.RLock()
	defer k.budget.mu.RUnlock()
	switch stored, e := Stored[L](k.links.store, key), k.links.entries[key]; {
	case stored == nil, e == nil:
		return stored, false
	case e.whole == nil:
		return e.stub, true
	default:
		return e.whole, false
	}
}

// keep is the keepFunc for links.
func (l *largeLinks[L]) keep(link *v1.ShortLink) (record *L, isNew bool) {
	key := cache.MetaObjectToName(link).String()
	if known := l.known(key, link); known != nil {
		return known, false
	}
	whole := l.record(link)
	bytes, stub := l.size(whole), whole
	if bytes > LargeBytes {
		stub = l.stub(whole)
	}
	l.budget.update(func() {
		e := l.entries[key]
		if e == nil && stub == whole {
			return
		}
		wasEvicted := e != nil && e.whole == nil
		if e == nil {
			e = l.newEntry(link)
			l.entries[key] = e
		} else {
			l.announce(stub) // During a list, the old version would otherwise stay in use, and uncounted.
		}
		e.version, e.stub, e.whole, e.arrived = link.ResourceVersion, stub, whole, time.Now()
		if wasEvicted {
			e.bytes = bytes
		}
		switch {
		case stub == whole:
			l.budget.release(&e.holding)
		case wasEvicted && !l.budget.mayReturn(&e.holding, l.budget.largestShare().bytes):
			e.whole = nil
		default:
			l.budget.hold(&e.holding, bytes)
		}
	})
	return stub, true
}

// known returns what the informer was given for this version of a link before, or nil.
func (l *largeLinks[L]) known(key string, link *v1.ShortLink) *L {
	l.budget.mu.RLock()
	defer l.budget.mu.RUnlock()
	switch e := l.entries[key]; {
	case e == nil:
		return storedAtVersion[L](l.store, link)
	case e.version == link.ResourceVersion:
		return e.stub
	}
	return nil
}

func (l *largeLinks[L]) newEntry(link *v1.ShortLink) *largeLink[L] {
	e := &largeLink[L]{name: link.Name}
	e.holding = holding{namespace: Intern(link.Namespace), evict: func() {
		e.whole = nil
		l.announce(e.stub)
	}}
	return e
}

func (l *largeLinks[L]) announce(stub *L) {
	if l.changed != nil {
		l.budget.afterUpdate(func() { l.changed(stub) })
	}
}

// stored handles the informer's events. It removes the entry of a link that is deleted or has become
// small, unless a newer version has arrived meanwhile.
func (l *largeLinks[L]) stored(before, after *L) {
	last := cmp.Or(after, before)
	key, _ := cache.MetaNamespaceKeyFunc(last) // cannot fail, since the store has the record under this key
	l.budget.update(func() {
		if e := l.entries[key]; e != nil && e.stub == last && (after == nil || e.whole == after) {
			l.remove(key, e)
		}
	})
}

func (l *largeLinks[L]) remove(key string, e *largeLink[L]) {
	l.budget.release(&e.holding)
	delete(l.entries, key)
}

// reread reads evicted links from the API server, one at a time, for as long as there is room for one.
func (l *largeLinks[L]) reread(ctx context.Context) {
	for key, e := l.nextToRead(); e != nil; key, e = l.nextToRead() {
		link, err := readByName[v1.ShortLink](ctx, l.client.Get().Namespace(e.namespace).Resource("shortlinks"), e.name)
		if err != nil {
			klog.FromContext(ctx).V(1).Info("Cannot read an evicted link", "link", key, "err", err)
			sleep(ctx, retryInterval)
			return
		}
		var whole *L
		if link != nil {
			whole = l.record(link)
		}
		l.budget.update(func() {
			switch {
			case l.entries[key] != e:
			case link == nil && Stored[L](l.store, key) == nil && e.arrived.Before(e.read):
				l.remove(key, e)
			// Any other version is left for the watch to bring.
			case link != nil && link.ResourceVersion == e.version && e.whole == nil:
				e.whole = whole
				l.budget.hold(&e.holding, e.bytes)
				l.announce(e.stub)
			}
		})
	}
}

// nextToRead returns a link that may return or may be orphaned, from the namespace with the smallest share.
func (l *largeLinks[L]) nextToRead() (nextKey string, next *largeLink[L]) {
	// Only reread uses the field read, so the read lock is enough.
	l.budget.mu.RLock()
	defer l.budget.mu.RUnlock()
	now, largest := time.Now(), l.budget.largestShare().bytes
	for key, e := range l.entries {
		if now.Sub(e.read) < retryInterval || next != nil && l.budget.bytesOf(e.namespace) >= l.budget.bytesOf(next.namespace) {
			continue
		}
		isDue := e.whole == nil && l.budget.mayReturn(&e.holding, largest)
		if Stored[L](l.store, key) == nil {
			isDue = min(now.Sub(e.arrived), now.Sub(e.read)) > orphanInterval
		}
		if isDue {
			nextKey, next = key, e
		}
	}
	if next != nil {
		next.read = now
	}
	return nextKey, next
}
