// Package connections keeps clients that only hold connections open from locking out those that send
// requests. When a server is at its limit, a connection that is waiting for its client is closed to make
// room. The redirector and the REST API both use it.
package connections

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// IdleTimeout is how long a server keeps an idle connection. It is longer than any common proxy does
	// (Google's load balancers keep theirs for 600 s), because a request fails if the server closes the
	// connection just as the proxy reuses it.
	IdleTimeout = 620 * time.Second

	// minimumWait is how long a connection must have waited before it can be evicted, so that a busy
	// one is not closed between two requests.
	minimumWait = 250 * time.Millisecond
	// evictionSample is how many connections are compared to find one that has waited long.
	evictionSample = 16
	retryInterval  = 5 * time.Millisecond
)

// Epoch is the origin of the times in this package, which are durations since it. time.Since reads only
// the monotonic clock, and so costs half as much as time.Now.
var Epoch = time.Now()

// Waiter says whether a connection is waiting for its client. A server embeds it in its connections.
type Waiter struct{ since atomic.Int64 }

// Wait records that the connection has been waiting for its client since the given time.
func (w *Waiter) Wait(since time.Duration) { w.since.Store(int64(since)) }

// Work records that the server is working on the connection's request, so that it is not evicted.
func (w *Waiter) Work() { w.since.Store(0) }

// Set is a server's open connections. It is safe for concurrent use.
type Set struct {
	limit   int
	evicted atomic.Uint32

	mu   sync.Mutex
	open map[*Waiter]io.Closer
}

// NewSet returns an empty set, which evicts once it holds limit connections.
func NewSet(limit int) *Set { return &Set{limit: limit, open: map[*Waiter]io.Closer{}} }

// Add adds a connection, and returns how many others are open. Closing it must call Remove.
func (s *Set) Add(waiter *Waiter, conn io.Closer) (others int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[waiter] = conn
	return len(s.open) - 1
}

// Remove forgets a connection that was closed.
func (s *Set) Remove(waiter *Waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, waiter)
}

// Evicted returns how many connections have been closed to make room.
func (s *Set) Evicted() uint32 { return s.evicted.Load() }

// Accept returns a listener's next connection. It fails only if the listener is closed: any other error
// may mean that the process is out of file descriptors, so it frees one and tries again.
func (s *Set) Accept(listener net.Listener) (net.Conn, error) {
	for {
		conn, err := listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		s.evict(0)
		time.Sleep(retryInterval)
	}
}

// MakeRoom reports whether there is room for another connection. At the limit, it evicts one if it can.
func (s *Set) MakeRoom() bool { return s.evict(s.limit) }

// AwaitRoom waits until MakeRoom succeeds.
func (s *Set) AwaitRoom() {
	for !s.MakeRoom() {
		time.Sleep(retryInterval)
	}
}

// evict reports whether fewer than limit connections are open, or it has closed one.
func (s *Set) evict(limit int) bool {
	conn, full := s.longWaiting(limit)
	if conn != nil {
		s.evicted.Add(1)
		_ = conn.Close()
	}
	return !full || conn != nil
}

// longWaiting picks a connection to evict, if limit or more are open and one has waited long enough.
func (s *Set) longWaiting(limit int) (longest io.Closer, full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) < limit {
		return nil, false
	}
	compared, earliest, latest := 0, int64(0), int64(time.Since(Epoch)-minimumWait)
	for waiter, conn := range s.open {
		since := waiter.since.Load()
		if since == 0 || since > latest {
			continue
		}
		if longest == nil || since < earliest {
			longest, earliest = conn, since
		}
		if compared++; compared == evictionSample {
			break
		}
	}
	return longest, true
}
