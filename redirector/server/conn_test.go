package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func TestAnIdleConnectionOutlastsItsRequestsDeadlineButNotItsOwn(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	c := (&connections{limit: 1, open: map[*conn]struct{}{}}).add(ours)
	read := func() error { _, err := c.Read(make([]byte, 1)); return err }

	c.begin(time.Since(started) - RequestTimeout)
	if err := read(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a late request got %v", err)
	}
	trackState(c, fasthttp.StateIdle)
	go func() { _, _ = theirs.Write([]byte{0}) }()
	if err := read(); err != nil {
		t.Fatalf("the next request got %v", err)
	}
	c.begin(time.Since(started) - IdleTimeout)
	trackState(c, fasthttp.StateIdle)
	if err := read(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a long silence got %v", err)
	}
}

func TestRoomIsMadeByClosingTheLongestWaitAndNeverABusyConnection(t *testing.T) {
	time.Sleep(minimumWait - time.Since(started)) // until a wait can have been long
	all := &connections{limit: 3, open: map[*conn]struct{}{}}
	add := func(waitingSince int64) *conn {
		ours, _ := net.Pipe()
		c := all.add(ours)
		c.waitingSince.Store(waitingSince)
		return c
	}
	busy, longest, recent := add(0), add(1), add(2)
	inUse := add(int64(time.Since(started) + time.Hour))
	if _, open := all.open[recent]; !open {
		t.Error("the shorter wait was ended first")
	}
	add(0)
	add(0)
	for c, kept := range map[*conn]bool{busy: true, longest: false, recent: false, inUse: true} {
		if _, open := all.open[c]; open != kept {
			t.Errorf("the one waiting since %d: open is %v", c.waitingSince.Load(), open)
		}
	}
}
