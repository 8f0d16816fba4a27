package visitor

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

// The cache holds 4,096 headers. A header's hash picks one set, and it may be in any slot of that set.
const (
	cacheSets   = 1024
	slotsPerSet = 4
)

// agentCache maps headers to Agents without a lock, so that visitors with new headers never hold up the
// others. Once full, it stores a header only on seeing it again, so a flood of distinct headers allocates
// nothing and evicts nothing.
type agentCache struct {
	sets [cacheSets][slotsPerSet]atomic.Pointer[cachedAgent]
	// offered holds the hashes of recent headers that were not stored.
	offered [cacheSets * slotsPerSet]atomic.Uint64
}

type cachedAgent struct {
	hash   uint64
	header string
	agent  *Agent
}

// headerSeed is random, so that nobody can choose headers that fall into one set.
var headerSeed = maphash.MakeSeed()

func hashHeader(header string) uint64 { return maphash.String(headerSeed, header) }

// get returns nil if the header is not in the cache.
func (c *agentCache) get(hash uint64, header string) *Agent {
	set := &c.sets[hash%cacheSets]
	for i := range set {
		if entry := set[i].Load(); entry != nil && entry.hash == hash && entry.header == header {
			return entry.agent
		}
	}
	return nil
}

// offer stores a copy of the header if its set has room. Otherwise it replaces a random entry, but only if
// the header was offered recently.
func (c *agentCache) offer(hash uint64, header string, agent *Agent) {
	set, slot := &c.sets[hash%cacheSets], 0
	for slot < slotsPerSet && set[slot].Load() != nil {
		slot++
	}
	if slot == slotsPerSet {
		if c.offered[hash%uint64(len(c.offered))].Swap(hash) != hash {
			return
		}
		slot = rand.N(slotsPerSet)
	}
	set[slot].Store(&cachedAgent{hash: hash, header: strings.Clone(header), agent: agent})
}
