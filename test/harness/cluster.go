// Package harness runs the built shortlink program against a real control plane, for Ginkgo suites.
//
// A suite calls Start once, in BeforeSuite. Each spec uses its own Namespace and Domain, so that specs
// do not affect each other. Whatever a function here starts or creates is cleaned up when the
// Ginkgo node that called it (such as an It or a BeforeAll) ends. An error fails that node.
//
// Go's test cache does not know that a suite depends on the program: run `go test -count=1`.
package harness

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/hack/toolcache"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

// Race labels the specs that `make test-race` repeats with the program built for the race detector.
// Put it on specs in which goroutines or replicas work on the same data at the same time.
var Race = Label("race")

// RunSuite runs the package's specs with the project's defaults.
func RunSuite(t *testing.T, name string) {
	t.Helper()
	log.SetLogger(GinkgoLogr)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, name)
}

// Cluster is a control plane with the shipped CRDs and RBAC, and an audit log.
type Cluster struct {
	*local.ControlPlane
	// Client acts as a cluster administrator, and reads from the API server without a cache.
	Client client.Client

	binary string
	mu     sync.Mutex
	names  map[string]int
}

// Start builds the program, unless SHORTLINK_BINARY names one, and starts a control plane.
func Start() *Cluster {
	GinkgoHelper()
	c := &Cluster{binary: buildProgram(), names: map[string]int{}}
	var err error
	c.ControlPlane, err = local.Start(local.Options{Audit: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.Stop)

	scheme := runtime.NewScheme()
	Expect(clientgoscheme.AddToScheme(scheme)).To(Succeed())
	Expect(v1.AddToScheme(scheme)).To(Succeed())
	c.Client, err = client.New(c.Config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	return c
}

// Checkout returns the root of the repository.
func Checkout() string {
	GinkgoHelper()
	checkout, err := toolcache.Checkout()
	Expect(err).NotTo(HaveOccurred())
	return checkout
}

// SharedData returns the content of a large public test file, and skips the spec unless
// SHORTLINK_PUBLIC_DATA names the folder of those files. See testkit.Data.
func SharedData(name string) []byte {
	GinkgoHelper()
	return testkit.Data(GinkgoTB(), name)
}

// Fixture returns the content of a file in the suite's testdata folder.
func Fixture(name string) []byte {
	GinkgoHelper()
	return testkit.Fixture(GinkgoTB(), name)
}

// Apply runs `kubectl apply` on a manifest, and returns what kubectl printed.
func (c *Cluster) Apply(ctx context.Context, manifest string) (string, error) {
	apply := c.Kubectl(ctx, "apply", "-f", "-")
	apply.Stdin = strings.NewReader(manifest)
	output, err := apply.CombinedOutput()
	return string(output), err
}

// Audit returns a function that lists the requests that the programs have made since this call,
// including refused ones. Use it with Eventually, since a request is recorded just after it is answered.
func (c *Cluster) Audit() func() []local.Request {
	GinkgoHelper()
	_, start, err := c.Requests(0)
	Expect(err).NotTo(HaveOccurred())
	return func() []local.Request {
		GinkgoHelper()
		requests, _, err := c.Requests(start)
		Expect(err).NotTo(HaveOccurred())
		return requests
	}
}

// Writes counts the attempted writes by resource, leaving out those to Leases.
func Writes(requests []local.Request) map[string]int {
	counts := map[string]int{}
	for _, request := range requests {
		if request.IsWrite() && request.Resource != "leases" {
			counts[request.Resource]++
		}
	}
	return counts
}

// Forbidden returns the requests that RBAC refused.
func Forbidden(requests []local.Request) []local.Request {
	var forbidden []local.Request
	for _, request := range requests {
		if request.Status == http.StatusForbidden {
			forbidden = append(forbidden, request)
		}
	}
	return forbidden
}

func (c *Cluster) uniqueName(prefix string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.names[prefix]++
	return fmt.Sprintf("%s-%d", prefix, c.names[prefix])
}

func buildProgram() string {
	GinkgoHelper()
	if binary := os.Getenv("SHORTLINK_BINARY"); binary != "" {
		return binary
	}
	binary := filepath.Join(GinkgoT().TempDir(), "shortlink")
	build := exec.Command("go", "build", "-o", binary, "./cmd/shortlink")
	build.Dir = Checkout()
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "build the program: %s", output)
	return binary
}
