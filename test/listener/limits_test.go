package listener_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	// maxConnections is the default of --max-connections.
	maxConnections = 4096
	crowd          = maxConnections * 3 / 2
)

// tinyHeaders is as many as fit into a request, which is what takes most memory once parsed.
var tinyHeaders = strings.Repeat("a:b\r\n", 6000)

var _ = Describe("While others are served, the listener", func() {
	BeforeEach(func(ctx context.Context) {
		startRedirector(ctx)
		clickMeanwhile()
	})

	It("refuses what is huge or malformed, and hangs up", func() {
		_, host, _ := strings.Cut(start, "\r\n")
		for _, c := range []struct {
			name, request string
			status        int
		}{
			{"a huge header", start + "Cookie: " + strings.Repeat("x", 40<<10) + "\r\n\r\n", 431},
			{"a huge path", "GET /" + strings.Repeat("x/", 20<<10) + " HTTP/1.1\r\n" + host + "\r\n", 431},
			{"a huge body", start + "Content-Length: 9999999999\r\n\r\n" + strings.Repeat("x", 1<<20+1), 302},
			{"a huge chunk", start + "Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + strings.Repeat("x", 1<<20+1), 302},
			{"a chunk with no size", start + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 302},
			{"a TLS handshake", "\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n", 400},
			{"HTTP/2", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400},
			{"no version", "GET /wiki\r\n\r\n", 400},
			{"no host", "GET /wiki HTTP/1.1\r\n\r\n", 400},
			{"two hosts", start + host + "\r\n", 400},
			{"a header with no colon", start + "Accept\r\n\r\n", 400},
			{"a NUL in a header", start + "Accept: \x00\r\n\r\n", 400},
			{"a NUL in the path", "GET /wi\x00ki HTTP/1.1\r\n" + host + "\r\n", 400},
			{"a negative length", start + "Content-Length: -1\r\n\r\n", 400},
			{"two lengths", start + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400},
			{"an unknown encoding", start + "Transfer-Encoding: zip\r\n\r\n", 400},
		} {
			By(c.name)
			client := connect(c.request)
			Expect(client.status()).To(Equal(c.status), c.name)
			client.expectClosed()
		}
	})

	It("gives up on slow clients", func() {
		drip := func(text string) client {
			c := connect(text)
			go func() {
				for _, err := io.WriteString(c, "x"); err == nil; _, err = io.WriteString(c, "x") {
					time.Sleep(200 * time.Millisecond)
				}
			}()
			return c
		}
		silent, stalledLater := connect(""), connect(start+"\r\n"+start)
		slowHeader, slowBody := drip(start+"Cookie: "), drip(start+"Content-Length: 100000\r\n\r\n")

		By("never reading, until neither side can write")
		deaf := connect("")
		var err error
		for err == nil {
			_, err = io.WriteString(deaf, strings.Repeat(strings.Replace(start, "wiki", "none", 1)+"\r\n", 100))
		}
		Expect(err).To(MatchError(MatchRegexp("connection reset|broken pipe")))

		Expect(stalledLater.status()).To(Equal(http.StatusFound))
		for _, c := range []client{silent, stalledLater, slowHeader, slowBody} {
			Expect(c.status()).To(Equal(http.StatusRequestTimeout))
			c.expectClosed()
		}
	})

	It("makes room among more connections than it keeps", func(ctx context.Context) {
		for i := range crowd {
			if i%4 == 0 {
				connect("")
			} else {
				Expect(connect(start + "\r\n").status()).To(Equal(http.StatusFound))
			}
		}
		Expect(redirector.Metric(ctx, "process_open_fds")).To(BeNumerically("<", maxConnections*5/4+50))
		Expect(redirector.Metric(ctx, `shortlink_connections_shed_total{how="closed"}`)).To(BeNumerically(">", 0))
	})

	DescribeTable("keeps no memory of a large request", func(ctx context.Context, request func() string, status int) {
		for range 250 {
			Expect(connect(request() + "\r\n").status()).To(Equal(status))
			if status != http.StatusFound { // the next connection inherits its buffers
				Expect(connect(start + "\r\n").status()).To(Equal(http.StatusFound))
			}
		}
		// Kept, each would take 200 KiB or more.
		Expect(redirector.Metric(ctx, "go_gc_heap_live_bytes")).To(BeNumerically("~", 20<<20, 19<<20))
	},
		Entry("with many headers", func() string { return start + tinyHeaders }, http.StatusFound),
		Entry("with many trailers", func() string { return start + "Transfer-Encoding: chunked\r\n\r\n0\r\n" + tinyHeaders }, http.StatusFound),
		Entry("with a long query", func() string { return strings.Replace(start, "wiki", "wiki?"+strings.Repeat("é", 15000), 1) }, http.StatusFound),
		Entry("that is refused", func() string { return "GET /wiki HTTP/1.1\r\n" + tinyHeaders }, http.StatusBadRequest),
	)

	It("waits for only so many large requests", func() {
		var clients []client
		for range 300 {
			clients = append(clients, connect(start+tinyHeaders))
		}
		statuses := map[int]int{}
		for _, c := range clients {
			status, _ := c.status()
			statuses[status]++
		}
		Expect(statuses).To(HaveKeyWithValue(http.StatusRequestTimeout, BeNumerically(">=", 64)))
		Expect(statuses).To(HaveKeyWithValue(http.StatusServiceUnavailable, BeNumerically(">", len(clients)/2)))
	})
})

var _ = It("goes on listening when it runs out of file descriptors", func(ctx context.Context) {
	startRedirector(ctx, "--nofile=100")
	for range 200 {
		Expect(connect(start + "\r\n").status()).To(Equal(http.StatusFound))
	}
})
