// Package listener_test sends a redirector what no browser would, on loopback, while it has only
// a pod's memory and a bystander goes on clicking.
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
	// memoryCap is what the shipped limit leaves beside the live heap of 100,000 links. Past it, the process dies.
	memoryCap = 400 << 20
	// patience bounds every wait for the redirector.
	patience = 30 * time.Second
)

var (
	cluster    *harness.Cluster
	redirector *harness.Redirector
	// start is a request for the link, less the empty line that ends it.
	start string
)

var _ = BeforeSuite(func(ctx context.Context) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		Skip("this suite needs Linux's prlimit")
	}
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
	domain := cluster.CreateDomain(ctx, cluster.Domain())
	cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "wiki", target, harness.WithCode("wiki")))
	start = "GET /wiki HTTP/1.1\r\nHost: " + domain.Name + "\r\n"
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
	conn, err := net.DialTimeout("tcp", redirector.Address, patience)
	Expect(err).NotTo(HaveOccurred())
	Expect(conn.SetDeadline(time.Now().Add(patience))).To(Succeed())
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

// status returns that of the next answer.
func (c client) status() (int, error) {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// expectClosed reads on until the redirector ends the connection.
func (c client) expectClosed() {
	GinkgoHelper()
	_, err := io.Copy(io.Discard, c.reader)
	Expect(err).To(Or(Not(HaveOccurred()), MatchError(ContainSubstring("connection reset"))))
}

// clickMeanwhile visits the link until the spec ends, on new connections and on one that it keeps, as a proxy would.
func clickMeanwhile() {
	ctx, stop := context.WithCancel(context.Background())
	click := func(c client) {
		Expect(c.SetDeadline(time.Now().Add(patience))).To(Succeed())
		Expect(io.WriteString(c, start+"\r\n")).Error().NotTo(HaveOccurred())
		Expect(c.status()).To(Equal(http.StatusFound), "the bystander's answer")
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
