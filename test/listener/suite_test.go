// Package listener_test sends malformed, huge and slow requests to a redirector on loopback. The redirector
// has no more memory than it would in a pod, and must go on serving an ordinary visitor throughout.
package listener_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestListener(t *testing.T) { harness.RunSuite(t, "Listener") }

const (
	target = "https://example.com/wiki"
	// memoryCap is the pod's default memory limit, less the live heap of 100,000 links. The process dies if it uses more.
	memoryCap = 400 << 20
	// ioTimeout limits every wait for the redirector.
	ioTimeout = 30 * time.Second
)

var (
	cluster    *harness.Cluster
	redirector *harness.Redirector
	// requestHead is the beginning of a request for the link. It lacks the empty line that ends the headers.
	requestHead string
)

var _ = BeforeSuite(func(ctx context.Context) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		Skip("this suite needs Linux's prlimit")
	}
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
	domain := cluster.CreateDomain(ctx, cluster.Domain())
	cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "wiki", target, harness.WithCode("wiki")))
	requestHead = "GET /wiki HTTP/1.1\r\nHost: " + domain.Name + "\r\n"
})

func startRedirector(ctx context.Context, limits ...string) {
	GinkgoHelper()
	GinkgoT().Setenv("GOMEMLIMIT", strconv.Itoa(memoryCap*3/4))
	redirector = cluster.StartRedirector(ctx, "--stats-database", "sqlite:"+filepath.Join(GinkgoT().TempDir(), "clicks.db"))
	limits = append(limits, "--pid", strconv.Itoa(redirector.PID()), fmt.Sprint("--data=", memoryCap))
	output, err := exec.CommandContext(ctx, "prlimit", limits...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// client is one connection.
type client struct {
	net.Conn
	reader *bufio.Reader
}

func dial() client {
	GinkgoHelper()
	conn, err := net.DialTimeout("tcp", redirector.Address, ioTimeout)
	Expect(err).NotTo(HaveOccurred())
	Expect(conn.SetDeadline(time.Now().Add(ioTimeout))).To(Succeed())
	return client{conn, bufio.NewReaderSize(conn, 512)}
}

// connect returns a client that has sent text, or as much as the redirector would take.
func connect(text string) client {
	GinkgoHelper()
	c := dial()
	DeferCleanup(c.Close)
	_, _ = io.WriteString(c, text)
	return c
}

// status reads the next response and returns its status code.
func (c client) status() (int, error) {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// expectClosed reads until the redirector closes the connection.
func (c client) expectClosed() {
	GinkgoHelper()
	_, err := io.Copy(io.Discard, c.reader)
	Expect(err).To(Or(Not(HaveOccurred()), MatchError(ContainSubstring("connection reset"))))
}

// clickMeanwhile acts as an ordinary visitor until the spec ends. It requests the link on new
// connections, and on one that it keeps open as a proxy would.
func clickMeanwhile() {
	ctx, stop := context.WithCancel(context.Background())
	click := func(c client) {
		Expect(c.SetDeadline(time.Now().Add(ioTimeout))).To(Succeed())
		Expect(io.WriteString(c, requestHead+"\r\n")).Error().NotTo(HaveOccurred())
		Expect(c.status()).To(Equal(http.StatusFound), "the answer to the ordinary visitor")
	}
	var clicking sync.WaitGroup
	clicking.Go(func() {
		defer GinkgoRecover()
		kept := dial()
		defer kept.Close()
		for last := false; !last; time.Sleep(10 * time.Millisecond) {
			last = ctx.Err() != nil
			click(kept)
			fresh := dial()
			click(fresh)
			Expect(fresh.Close()).To(Succeed())
		}
	})
	DeferCleanup(func() { stop(); clicking.Wait() })
}
