// Package shard gives each controller replica a number, by way of a Lease, and
// divides the links among the replicas that are alive.
//
// Shards only avoid duplicate work, and correctness does not depend on them. Replicas can disagree about
// who is alive, and one that was paused can wake up believing that it still has its shard. Nothing breaks
// then, because claims and conditional writes decide who owns a code.
package shard

import (
	"hash/fnv"
	"slices"
	"sync"
)

// None is the shard of a replica that is on standby.
const None = -1

// view is the division of shards as one replica sees it.
type view struct {
	own  int
	live []int // sorted, and including own
}

// Membership is a replica's view of the shards. An Elector keeps it current.
type Membership struct {
	mu        sync.RWMutex
	view      view
	listeners []func()
}

// Own returns this replica's shard, or None.
func (m *Membership) Own() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.view.own
}

// Live returns how many shards have a replica.
func (m *Membership) Live() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.view.live)
}

// Owns reports whether an object belongs to this replica's shard.
func (m *Membership) Owns(namespace, name string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.view.own != None && Owner(namespace, name, m.view.live) == m.view.own
}

// OnChange registers a listener that is called whenever this replica's shard or the set of live shards
// changes.
func (m *Membership) OnChange(listener func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, listener)
}

func (m *Membership) set(next view) (changed bool) {
	m.mu.Lock()
	changed = next.own != m.view.own || !slices.Equal(next.live, m.view.live)
	m.view = next
	listeners := m.listeners
	m.mu.Unlock()
	if changed {
		for _, listener := range listeners {
			listener()
		}
	}
	return changed
}

// Owner picks an object's shard by rendezvous hashing. When a shard is added or removed, only the objects
// that it gains or loses move.
func Owner(namespace, name string, shards []int) int {
	hash := fnv.New64a()
	hash.Write([]byte(namespace + "/" + name))
	owner, best := None, uint64(0)
	for _, shard := range shards {
		if score := mix(hash.Sum64() ^ mix(uint64(shard)+1)); owner == None || score > best { //nolint:gosec // shards are not negative
			owner, best = shard, score
		}
	}
	return owner
}

// mix spreads every bit of x over the result, which FNV alone does not.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
