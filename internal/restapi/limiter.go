package restapi

import (
	"crypto/sha256"
	"net/netip"
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
)

// maxCallers is how many keys, and how many addresses, have a bucket at once.
const maxCallers = 10_000

// limiter gives each caller a token bucket. A key has its own only once the API
// server has accepted it, and until then draws on its address's. So made-up
// keys gain nothing, and strangers behind the same proxy cannot starve a known key.
type limiter struct {
	limit rate.Limit
	burst int
	clock clock.PassiveClock

	mu              sync.Mutex
	keys, addresses *lru.Cache // a key's digest, or a network, to *rate.Limiter
}

func newLimiter(options Options) *limiter {
	return &limiter{
		limit: rate.Limit(options.RateLimit), burst: options.RateBurst, clock: options.Clock,
		keys: lru.New(maxCallers), addresses: lru.New(maxCallers),
	}
}

func (l *limiter) allow(key, remoteAddress string) bool {
	bucket, known := l.keys.Get(sha256.Sum256([]byte(key)))
	if !known {
		bucket = l.bucket(l.addresses, networkOf(remoteAddress))
	}
	return bucket.(*rate.Limiter).AllowN(l.clock.Now(), 1)
}

// recognise records that the API server accepted a key.
func (l *limiter) recognise(key string) { l.bucket(l.keys, sha256.Sum256([]byte(key))) }

func (l *limiter) bucket(table *lru.Cache, owner lru.Key) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if bucket, found := table.Get(owner); found {
		return bucket.(*rate.Limiter)
	}
	bucket := rate.NewLimiter(l.limit, l.burst)
	table.Add(owner, bucket)
	return bucket
}

// networkOf returns an IPv4 address, or the /64 of an IPv6 one, since one machine may have all of that.
func networkOf(remoteAddress string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remoteAddress) // peers that are not IP share the zero value
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
