package connections

import (
	"testing"
	"time"
)

type fakeConn struct {
	Waiter
	set    *Set
	closed bool
}

func (c *fakeConn) Close() error {
	c.closed = true
	c.set.Remove(&c.Waiter)
	return nil
}

func TestRoomIsMadeByClosingTheLongestWaitAndNeverABusyConnection(t *testing.T) {
	Epoch = time.Now().Add(-time.Minute)
	set := NewSet(3)
	add := func(waitingSince time.Duration, wantRoom bool) *fakeConn {
		t.Helper()
		if room := set.MakeRoom(); room != wantRoom {
			t.Errorf("before the one waiting since %s, there was room: %v", waitingSince, room)
		}
		c := &fakeConn{set: set}
		c.Wait(waitingSince)
		set.Add(&c.Waiter, c)
		return c
	}
	busy, longest, recent := add(1, true), add(2, true), add(3, true)
	busy.Work()
	inUse := add(time.Hour, true)
	if recent.closed {
		t.Error("the shorter wait was ended first")
	}
	add(time.Hour, true)
	add(time.Hour, false)
	if busy.closed || !longest.closed || !recent.closed || inUse.closed || set.Evicted() != 2 {
		t.Errorf("closed: busy %v, longest %v, recent %v, in use %v", busy.closed, longest.closed, recent.closed, inUse.closed)
	}
}
