package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/connections"
)

func TestAnIdleConnectionOutlastsItsRequestsDeadlineButNotItsOwn(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	c := (&openConns{Set: connections.NewSet(1)}).wrap(ours)
	read := func() error { _, err := c.Read(make([]byte, 1)); return err }

	c.begin(time.Since(connections.Epoch) - RequestTimeout)
	if err := read(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a late request got %v", err)
	}
	trackState(c, fasthttp.StateIdle)
	go func() { _, _ = theirs.Write([]byte{0}) }()
	if err := read(); err != nil {
		t.Fatalf("the next request got %v", err)
	}
	c.begin(time.Since(connections.Epoch) - IdleTimeout)
	trackState(c, fasthttp.StateIdle)
	if err := read(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a long silence got %v", err)
	}
}

func TestAnIdleConnectionOutlastsThatOfGooglesLoadBalancer(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	c := (&openConns{Set: connections.NewSet(1)}).wrap(ours)
	c.begin(time.Since(connections.Epoch) - 605*time.Second)
	trackState(c, fasthttp.StateIdle)
	go func() { _, _ = theirs.Write([]byte{0}) }()
	if _, err := c.Read(make([]byte, 1)); err != nil {
		t.Fatalf("a request after 605 s got %v", err)
	}
}
