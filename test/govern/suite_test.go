// Package govern_test checks what an administrator relies on: blocks, the trail of changes, and links that
// follow other objects.
//
// All specs share one control plane, and each starts the programs that it needs.
package govern_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	cluster *harness.Cluster

	// These are made anew for each spec.
	controller *harness.Process
	domain     *v1.LinkDomain
	namespace  string
)

func TestGovern(t *testing.T) { harness.RunSuite(t, "Govern") }

var _ = BeforeSuite(func() {
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	cluster = harness.Start()
})

var _ = BeforeEach(func(ctx context.Context) {
	startController(ctx)
	domain, namespace = cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
})

func startController(ctx context.Context) {
	GinkgoHelper()
	controller = cluster.StartControllers(ctx, 1, "--follow", "ingress,httproute")[0]
}

// declare creates a link that is named after its code, and waits until it is Ready.
func declare(ctx context.Context, code, target string, options ...harness.LinkOption) *v1.ShortLink {
	GinkgoHelper()
	return cluster.CreateReady(ctx, harness.Link(domain, namespace, code, target, append(options, harness.WithCode(code))...))
}

func short(path string) string { return domain.Spec.URL + "/" + path }

func kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	output, err := cluster.Kubectl(ctx, args...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}
