// Package links_test checks what links and domains do, from manifest to answer.
//
// All specs share one control plane and two redirectors, and each has a domain of its own.
package links_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	cluster *harness.Cluster
	// proxied trusts the suite as a proxy, and direct does not.
	proxied, direct *harness.Redirector
)

func TestLinks(t *testing.T) { harness.RunSuite(t, "Links") }

var _ = BeforeSuite(func(ctx context.Context) {
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	cluster = harness.Start()
	proxied = cluster.StartRedirector(ctx, "--access-log", "--trusted-proxies", "127.0.0.1,192.0.2.10", "--country-header", "X-Country")
	direct = cluster.StartRedirector(ctx, "--access-log", "--trusted-proxies", "192.0.2.10", "--country-header", "X-Country")
})

// withController declares specs that share one controller, which ends with the last of them.
func withController(text string, specs func()) bool { //nolint:unparam // the result lets it stand at the top level, as Describe does
	return Describe(text, Ordered, ContinueOnFailure, func() {
		BeforeAll(func(ctx context.Context) { startController(ctx) })
		specs()
	})
}

// startController has a stride of 1, so that Sequential codes can be foretold.
func startController(ctx context.Context) *harness.Process {
	GinkgoHelper()
	return cluster.StartControllers(ctx, 1, "--stride", "1")[0]
}
