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
	maxConnections     = 4096
	tooManyConnections = maxConnections * 3 / 2
)

// tinyHeaders fills a request with as many headers as fit. No other request of that size takes more memory once parsed.
var tinyHeaders = strings.Repeat("a:b\r\n", 6000)

var _ = Describe("While it serves an ordinary visitor, the listener", func() {
	BeforeEach(func(ctx context.Context) {
		startRedirector(ctx)
		clickMeanwhile()
	})

	It("refuses what is huge or malformed, and hangs up", func() {
		_, host, _ := strings.Cut(requestHead, "\r\n")
		for _, c := range []struct {
			name, request string
			status        int
		}{
			{"a huge header", requestHead + "Cookie: " + strings.Repeat("x", 40<<10) + "\r\n\r\n", 431},
			{"a huge path", "GET /" + strings.Repeat("x/", 20<<10) + " HTTP/1.1\r\n" + host + "\r\n", 431},
			{"a huge body", requestHead + "Content-Length: 9999999999\r\n\r\n" + strings.Repeat("x", 1<<20+1), 302},
			{"a huge chunk", requestHead + "Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + strings.Repeat("x", 1<<20+1), 302},
			{"a chunk with no size", requestHead + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 302},
			{"a TLS handshake", "\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n", 400},
			{"HTTP/2", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400},
			{"no version", "GET /wiki\r\n\r\n", 400},
			{"no host", "GET /wiki HTTP/1.1\r\n\r\n", 400},
			{"two hosts", requestHead + host + "\r\n", 400},
			{"a header with no colon", requestHead + "Accept\r\n\r\n", 400},
			{"a NUL in a header", requestHead + "Accept: \x00\r\n\r\n", 400},
			{"a NUL in the path", "GET /wi\x00ki HTTP/1.1\r\n" + host + "\r\n", 400},
			{"a negative length", requestHead + "Content-Length: -1\r\n\r\n", 400},
			{"two lengths", requestHead + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400},
			{"an unknown encoding", requestHead + "Transfer-Encoding: zip\r\n\r\n", 400},
		} {
			By(c.name)
			client := connect(c.request)
			Expect(client.status()).To(Equal(c.status), c.name)
			client.expectClosed()
		}
	})

	It("gives up on slow clients", func() {
		sendSlowly := func(text string) client {
			c := connect(text)
			go func() {
				for _, err := io.WriteString(c, "x"); err == nil; _, err = io.WriteString(c, "x") {
					time.Sleep(200 * time.Millisecond)
				}
			}()
			return c
		}
		silent, stalledLater := connect(""), connect(requestHead+"\r\n"+requestHead)
		slowHeader, slowBody := sendSlowly(requestHead+"Cookie: "), sendSlowly(requestHead+"Content-Length: 100000\r\n\r\n")

		By("sending requests and never reading the responses, until the redirector closes the connection")
		neverReads := connect("")
		var err error
		for err == nil {
			_, err = io.WriteString(neverReads, strings.Repeat(strings.Replace(requestHead, "wiki", "none", 1)+"\r\n", 100))
		}
		Expect(err).To(MatchError(MatchRegexp("connection reset|broken pipe")))

		Expect(stalledLater.status()).To(Equal(http.StatusFound))
		for _, c := range []client{silent, stalledLater, slowHeader, slowBody} {
			Expect(c.status()).To(Equal(http.StatusRequestTimeout))
			c.expectClosed()
		}
	})

	It("closes idle connections to stay near --max-connections", func(ctx context.Context) {
		for i := range tooManyConnections {
			if i%4 == 0 {
				connect("")
			} else {
				Expect(connect(requestHead + "\r\n").status()).To(Equal(http.StatusFound))
			}
		}
		Expect(redirector.Metric(ctx, "process_open_fds")).To(BeNumerically("<", maxConnections*5/4+50))
		Expect(redirector.Metric(ctx, `shortlink_connections_shed_total{how="closed"}`)).To(BeNumerically(">", 0))
	})

	DescribeTable("frees the buffers of a large request", func(ctx context.Context, request func() string, status int) {
		for range 250 {
			Expect(connect(request() + "\r\n").status()).To(Equal(status))
			if status != http.StatusFound { // The refused connection is closed, and the next one would reuse its buffers.
				Expect(connect(requestHead + "\r\n").status()).To(Equal(http.StatusFound))
			}
		}
		// If the buffers were kept, each of these requests would hold 200 KiB or more.
		Expect(redirector.Metric(ctx, "go_gc_heap_live_bytes")).To(BeNumerically("~", 20<<20, 19<<20))
	},
		Entry("with many headers", func() string { return requestHead + tinyHeaders }, http.StatusFound),
		Entry("with many trailers", func() string { return requestHead + "Transfer-Encoding: chunked\r\n\r\n0\r\n" + tinyHeaders }, http.StatusFound),
		Entry("with a long query", func() string { return strings.Replace(requestHead, "wiki", "wiki?"+strings.Repeat("é", 15000), 1) }, http.StatusFound),
		Entry("that is refused", func() string { return "GET /wiki HTTP/1.1\r\n" + tinyHeaders }, http.StatusBadRequest),
	)

	It("limits how many large, unfinished requests it waits for", func() {
		var clients []client
		for range 300 {
			clients = append(clients, connect(requestHead+tinyHeaders))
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
		Expect(connect(requestHead + "\r\n").status()).To(Equal(http.StatusFound))
	}
})
