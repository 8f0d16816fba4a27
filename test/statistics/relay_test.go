package statistics

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type fault int32

const (
	healthy       fault = iota
	down                // connections are cut
	silent              // requests get no answer
	losingReplies       // a commit is carried out, and its answer is lost
	cutOff              // a commit never arrives, and the server does not learn that its client has gone
	dying               // one request is carried out and its answer is lost, and then connections are cut
)

// relay is a TCP proxy between the redirectors and PostgreSQL that can inject a fault.
type relay struct {
	dsn   string
	fault atomic.Int32
	// affected counts the requests that the current fault has hit.
	affected atomic.Int32
	// lastRequest is the number of the request at which the fault dying strikes.
	lastRequest atomic.Int32
}

func (r *relay) dieAfter(requests int) {
	r.lastRequest.Store(int32(requests))
	r.set(dying)
}

func (r *relay) set(f fault) {
	r.fault.Store(int32(f))
	r.affected.Store(0)
}

func newRelay(ctx context.Context, dsn string) *relay {
	GinkgoHelper()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	relayed, err := url.Parse(dsn)
	Expect(err).NotTo(HaveOccurred())
	server := relayed.Host
	relayed.Host, relayed.RawQuery = listener.Addr().String(), "sslmode=disable"
	r := &relay{dsn: relayed.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.forward(ctx, client, server)
		}
	}()
	return r
}

func (r *relay) forward(ctx context.Context, client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		switch f := fault(r.fault.Load()); {
		case f == down:
			r.affected.Add(1)
			return
		case f == cutOff && bytes.Contains(buffer[:n], []byte("commit\x00")):
			r.affected.Add(1)
			_ = client.Close()
			<-ctx.Done()
			return
		case f == dying:
			switch request := r.affected.Add(1); {
			case request > r.lastRequest.Load():
				return
			case request == r.lastRequest.Load():
				_ = client.Close()
			}
		case f == silent:
			r.affected.Add(1)
			_, _ = io.Copy(io.Discard, client)
			return
		case f == losingReplies && bytes.Contains(buffer[:n], []byte("commit\x00")):
			r.affected.Add(1)
			_ = client.Close()
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}
