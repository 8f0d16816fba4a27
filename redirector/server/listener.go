package server

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSlowRequests limits the requests that have sent slowBytes or more and are still incomplete.
	// Parsed headers can take twenty times their size, so limiting connections would not bound memory.
	MaxSlowRequests = 64
	slowBytes       = 1 << 10

	// minimumWait is how long a connection must have waited before it can be evicted, so that a busy
	// one is not closed between two requests.
	minimumWait = 250 * time.Millisecond
	// evictionSample is how many connections are compared to find one that has waited long.
	evictionSample = 16
)

var errTooManySlow = errors.New("too many large requests are arriving slowly")

// connections tracks the open connections. At the limit it evicts one that is waiting for its
// client, so that clients who only hold connections open cannot lock out those who send requests.
type connections struct {
	limit   int
	slow    atomic.Int32
	evicted atomic.Uint32

	mu   sync.Mutex
	open map[*conn]struct{}
}

// listener wraps each accepted connection in a conn.
type listener struct {
	net.Listener
	*connections
}

func (l listener) Accept() (net.Conn, error) {
	for {
		socket, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err == nil {
			return l.add(socket), nil
		}
		// The process may be out of file descriptors. Given an error, fasthttp would stop listening
		// for good, so free one and try again.
		l.evict(0)
		time.Sleep(5 * time.Millisecond)
	}
}

func (cs *connections) add(socket net.Conn) *conn {
	cs.evict(cs.limit)
	c := &conn{Conn: withRawSyscalls(socket), all: cs}
	c.begin(time.Since(started))
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.keepsBuffers = len(cs.open) < maxConnectionsWithBuffers
	cs.open[c] = struct{}{}
	return c
}

func (cs *connections) remove(c *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.open, c)
}

// evict closes a connection that has long been waiting for its client, if limit or more are open.
func (cs *connections) evict(limit int) {
	if c := cs.longWaiting(limit); c != nil {
		cs.evicted.Add(1)
		_ = c.Close()
	}
}

func (cs *connections) longWaiting(limit int) (longest *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.open) < limit {
		return nil
	}
	compared, earliest, latest := 0, int64(0), int64(time.Since(started)-minimumWait)
	for c := range cs.open {
		since := c.waitingSince.Load()
		if since == 0 || since > latest {
			continue
		}
		if longest == nil || since < earliest {
			longest, earliest = c, since
		}
		if compared++; compared == evictionSample {
			break
		}
	}
	return longest
}
