package server

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSlowRequests is how many requests may be awaited at once that have already sent slowBytes.
	// Parsed, headers can take twenty times their size, so connections alone would not bound memory.
	MaxSlowRequests = 64
	slowBytes       = 1 << 10

	// minimumWait keeps a connection that is in use from being closed under its next request.
	minimumWait = 250 * time.Millisecond
	// evictionSample is how many connections are compared to find one that has waited long.
	evictionSample = 16
)

var errCrowded = errors.New("too many large requests are arriving slowly")

// connections keeps those who only hold a connection from shutting out those who use one.
type connections struct {
	limit   int
	slow    atomic.Int32
	evicted atomic.Uint32

	mu   sync.Mutex
	open map[*conn]struct{}
}

// listener hands out conns.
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
		// It may be out of file descriptors. fasthttp would stop listening for good.
		l.evict(0)
		time.Sleep(5 * time.Millisecond)
	}
}

func (cs *connections) add(socket net.Conn) *conn {
	cs.evict(cs.limit)
	c := &conn{Conn: direct(socket), all: cs}
	c.begin(time.Since(started))
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.keepsBuffers = len(cs.open) < keepingConnections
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
