package server

import (
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/shortlink-operator/shortlink/internal/connections"
)

const (
	// MaxSlowRequests limits the requests that have sent slowBytes or more and are still incomplete.
	// Parsed headers can take twenty times their size, so limiting connections would not bound memory.
	MaxSlowRequests = 64
	slowBytes       = 1 << 10
)

var errTooManySlow = errors.New("too many large requests are arriving slowly")

// openConns is what a server's connections share.
type openConns struct {
	*connections.Set
	// slow counts the requests that MaxSlowRequests limits.
	slow atomic.Int32
}

// listener wraps each accepted connection in a conn.
type listener struct {
	net.Listener
	open *openConns
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.open.Accept(l.Listener)
	if err != nil {
		return nil, err
	}
	// If no room can be made, the connection is still accepted, up to fasthttp's Concurrency.
	l.open.MakeRoom()
	return l.open.wrap(socket), nil
}

func (o *openConns) wrap(socket net.Conn) *conn {
	c := &conn{Conn: withRawSyscalls(socket), all: o}
	c.begin(time.Since(connections.Epoch))
	c.keepsBuffers = o.Add(&c.waiter, c) < maxConnectionsWithBuffers
	return c
}
