package server

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// started is what the times in this file count from. Reading only the monotonic clock costs half of a time.Now.
var started = time.Now()

// conn is a visitor's connection. It keeps the time limits, for which fasthttp would read the clock
// and move a timer three times a request. Only Close may be called by another goroutine than its own.
type conn struct {
	net.Conn
	all          *connections
	keepsBuffers bool

	// requested is when the last request's first bytes came. Its time limits count from
	// began, which is the same but for the first: that is when the connection was accepted.
	requested, began time.Duration
	readBy, writeBy  deadline
	// idle is true between requests, and received counts the bytes since.
	idle     bool
	received int
	// waitingSince is began while it waits for the client, and otherwise 0.
	waitingSince atomic.Int64
}

// trackState starts the time limits.
func trackState(socket net.Conn, state fasthttp.ConnState) {
	c := socket.(*conn)
	switch state {
	case fasthttp.StateIdle:
		c.idle, c.readBy.wanted = true, c.began+IdleTimeout
	case fasthttp.StateActive:
		if c.requested = time.Since(started); c.idle {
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
			return 0, errCrowded
		}
	}
	c.waitingSince.Store(int64(c.began))
	for again := true; again; again = c.readBy.firedEarly(err) {
		if c.readBy.mustArm() {
			_ = c.SetReadDeadline(started.Add(c.readBy.armed)) // if it is closed, Read says so
		}
		n, err = c.Conn.Read(p)
	}
	c.waitingSince.Store(0)
	if c.received += n; err != nil && c.received > 0 && errors.Is(err, net.ErrClosed) {
		return n, errCrowded // for net.ErrClosed, fasthttp would skip refuse, which drops the buffers
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	c.waitingSince.Store(int64(c.began))
	for again := true; again; again = c.writeBy.firedEarly(err) {
		if c.writeBy.mustArm() {
			_ = c.SetWriteDeadline(started.Add(c.writeBy.armed))
		}
		var n int
		n, err = c.Conn.Write(p[written:])
		written += n
	}
	c.waitingSince.Store(0)
	return written, err
}

func (c *conn) Close() error {
	c.all.remove(c)
	return c.Conn.Close()
}

// deadline is a timer that is moved only to make it earlier, or once it has fired too early.
type deadline struct{ wanted, armed time.Duration }

func (d *deadline) mustArm() bool {
	if d.armed != 0 && d.armed <= d.wanted {
		return false
	}
	d.armed = d.wanted
	return true
}

func (d *deadline) firedEarly(err error) bool {
	if err == nil || d.armed == d.wanted || !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	d.armed = 0
	return true
}
