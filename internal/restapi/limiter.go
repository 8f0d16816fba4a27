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

// limiter gives each caller a token bucket. A key gets a bucket of its own only after the API server
// has accepted it. Until then its requests count against the sender's address. So inventing keys
// does not raise the limit, and others behind the same proxy cannot use up a known key's tokens.
type limiter struct {
	limit rate.Limit
	burst int
	clock clock.PassiveClock

	mu              sync.Mutex
	keys, addresses *lru.Cache // These map a key's digest, or a network, to a *rate.Limiter.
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

// markAccepted records that the API server accepted a key.
func (l *limiter) markAccepted(key string) { l.bucket(l.keys, sha256.Sum256([]byte(key))) }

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

// networkOf returns an IPv4 address as it is. For IPv6 it returns the /64, since one machine often
// has all of those addresses.
func networkOf(remoteAddress string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remoteAddress) // Peers without an IP address share the zero value.
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
