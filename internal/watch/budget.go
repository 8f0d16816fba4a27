package watch

import (
	"container/list"
	"math"
	"runtime/debug"
	"sync"
)

const (
	// LargeBytes is the size above which a link can be evicted, and above which a namespace loses the
	// labels that no selector needs.
	LargeBytes = 4 << 10
	// budgetPercent is the part of GOMEMLIMIT that kept objects may fill. The rest is for requests and garbage.
	budgetPercent = 75
)

// budget counts the bytes that a program keeps, and evicts large links when they exceed its limit.
type budget struct {
	// mu also guards the fields of a Keeper and of its parts.
	mu sync.RWMutex
	// limit is 0 if there is none.
	limit int
	// total is all that is counted, the holdings included.
	total  int
	shares map[string]*share // by namespace
	// reserved is the part of total that is kept elsewhere in the program, and that revoke frees.
	reserved int
	revoke   func()
	// callbacks are called once mu is released.
	callbacks []func()
}

// share is the large links that one namespace has in memory, the oldest first.
type share struct {
	bytes    int
	holdings list.List
}

// holding is the memory of one large link.
type holding struct {
	namespace string
	bytes     int
	// evict drops the link. It is called with the budget's lock held.
	evict func()
	// position is nil unless the link is in memory.
	position *list.Element
}

func newBudget() *budget {
	b := &budget{shares: map[string]*share{}}
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 { // A negative value only reads the limit.
		b.limit = int(limit / 100 * budgetPercent)
	}
	return b
}

// update calls change with the lock held, and then evicts links until the total is within the limit. It
// takes the newest link of the namespace that has the most bytes in large links. So a namespace that
// fills the budget loses its own new links, and makes room for the links of others.
func (b *budget) update(change func()) {
	b.mu.Lock()
	change()
	for b.limit > 0 && b.total > b.limit && len(b.shares) > 0 {
		newest := b.largestShare().holdings.Back().Value.(*holding)
		b.release(newest)
		newest.evict()
	}
	if b.limit > 0 && b.total > max(b.limit, b.reserved) && b.revoke != nil {
		b.afterUpdate(b.revoke)
		b.endReservation()
	}
	callbacks := b.callbacks
	b.callbacks = nil
	b.mu.Unlock()
	for _, callback := range callbacks {
		callback()
	}
}

func (b *budget) endReservation() { b.total, b.reserved, b.revoke = b.total-b.reserved, 0, nil }

// afterUpdate calls callback when the current update has released the lock.
func (b *budget) afterUpdate(callback func()) { b.callbacks = append(b.callbacks, callback) }

// hold counts a link as in memory with the given size. One that already is keeps its position.
func (b *budget) hold(h *holding, bytes int) {
	s := b.shares[h.namespace]
	if s == nil {
		s = &share{}
		b.shares[h.namespace] = s
	}
	if h.position == nil {
		h.position, h.bytes = s.holdings.PushBack(h), 0
	}
	s.bytes, b.total, h.bytes = s.bytes+bytes-h.bytes, b.total+bytes-h.bytes, bytes
}

// release stops counting a link, if it is counted.
func (b *budget) release(h *holding) {
	if h.position == nil {
		return
	}
	s := b.shares[h.namespace]
	s.holdings.Remove(h.position)
	s.bytes, b.total, h.position = s.bytes-h.bytes, b.total-h.bytes, nil
	if s.holdings.Len() == 0 {
		delete(b.shares, h.namespace)
	}
}

// mayReturn reports whether an evicted link may be kept again, either in free memory or at the cost of a
// namespace that has more. largest is the size of the largest share. Both cases need a margin. Without
// one, small changes would move a link in and out of memory, and each move writes its status.
func (b *budget) mayReturn(h *holding, largest int) bool {
	needed := h.bytes + max(h.bytes, b.limit/64)
	return b.total+needed <= b.limit || b.bytesOf(h.namespace)+needed <= largest
}

// bytesOf returns the size of a namespace's share.
func (b *budget) bytesOf(namespace string) int {
	if s := b.shares[namespace]; s != nil {
		return s.bytes
	}
	return 0
}

// largestShare returns an empty share if no large link is in memory.
func (b *budget) largestShare() *share {
	largest := &share{}
	for _, s := range b.shares {
		if s.bytes > largest.bytes {
			largest = s
		}
	}
	return largest
}
