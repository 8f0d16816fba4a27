package server

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/connections"
)

// conn is a visitor's connection. It enforces the timeouts itself, because fasthttp would read the
// clock and reset a timer three times for each request. One goroutine serves it, and others may
// call only Close. Its times are durations since connections.Epoch.
type conn struct {
	net.Conn
	all          *openConns
	keepsBuffers bool

	// requested is when the first bytes of the latest request arrived.
	// began is when that request's timeouts started. For the first request this is when the connection
	// was accepted, and for later ones it equals requested.
	requested, began time.Duration
	readBy, writeBy  deadline
	// idle is true between requests. received counts the bytes of the current request.
	idle     bool
	received int
	// waiter marks the connection as one that may be evicted, while a read or write waits for the client.
	waiter connections.Waiter
}

// trackState starts the timeouts when fasthttp reports that a connection is idle or has a request.
func trackState(socket net.Conn, state fasthttp.ConnState) {
	c := socket.(*conn)
	switch state {
	case fasthttp.StateIdle:
		c.idle, c.readBy.wanted = true, c.began+IdleTimeout
	case fasthttp.StateActive:
		if c.requested = time.Since(connections.Epoch); c.idle {
			c.begin(c.requested)
		}
	default:
	}
}

func (c *conn) begin(now time.Duration) {
	c.idle, c.began = false, now
	c.readBy.wanted, c.writeBy.wanted = now+RequestTimeout, now+AnswerTimeout
}

func (c *conn) Read(p []byte) (n int, err error) {
	if c.idle {
		c.received = 0
	} else if c.received >= slowBytes {
		defer c.all.slow.Add(-1)
		if c.all.slow.Add(1) > MaxSlowRequests {
			return 0, errTooManySlow
		}
	}
	c.waiter.Wait(c.began)
	for again := true; again; again = c.readBy.firedEarly(err) {
		if c.readBy.mustArm() {
			_ = c.SetReadDeadline(connections.Epoch.Add(c.readBy.armed)) // This fails only if the connection is closed, which Read reports.
		}
		n, err = c.Conn.Read(p)
	}
	c.waiter.Work()
	if c.received += n; err != nil && c.received > 0 && errors.Is(err, net.ErrClosed) {
		return n, errTooManySlow // For net.ErrClosed, fasthttp would skip rejectUnreadable, which frees the buffers.
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	c.waiter.Wait(c.began)
	for again := true; again; again = c.writeBy.firedEarly(err) {
		if c.writeBy.mustArm() {
			_ = c.SetWriteDeadline(connections.Epoch.Add(c.writeBy.armed))
		}
		var n int
		n, err = c.Conn.Write(p[written:])
		written += n
	}
	c.waiter.Work()
	return written, err
}

func (c *conn) Close() error {
	c.all.Remove(&c.waiter)
	return c.Conn.Close()
}

// deadline avoids resetting a socket's timer for every request. wanted is the real deadline, and
// armed is what the timer is set to. A later deadline leaves the timer alone: if it then fires too
// early, the read or write sets it again and retries.
type deadline struct{ wanted, armed time.Duration }

// mustArm reports whether the caller must set the timer to d.armed.
func (d *deadline) mustArm() bool {
	if d.armed != 0 && d.armed <= d.wanted {
		return false
	}
	d.armed = d.wanted
	return true
}

// firedEarly reports whether err is a timeout from before the real deadline.
func (d *deadline) firedEarly(err error) bool {
	if err == nil || d.armed == d.wanted || !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	d.armed = 0
	return true
}
