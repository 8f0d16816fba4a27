// Package links_test checks links and domains from end to end: it applies manifests, and checks the redirector's answers.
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
	// proxied has the suite's address in its --trusted-proxies, so it believes forwarding headers. direct does not.
	proxied, direct *harness.Redirector
)

func TestLinks(t *testing.T) { harness.RunSuite(t, "Links") }

var _ = BeforeSuite(func(ctx context.Context) {
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	cluster = harness.Start()
	proxied = cluster.StartRedirector(ctx, "--access-log", "--trusted-proxies", "127.0.0.1,192.0.2.10", "--country-header", "X-Country")
	direct = cluster.StartRedirector(ctx, "--access-log", "--trusted-proxies", "192.0.2.10", "--country-header", "X-Country")
})

// withController declares specs that share one controller, which is stopped after the last of them.
func withController(text string, specs func()) bool { //nolint:unparam // the result allows `var _ = withController(…)` at the top level, as with Describe
	return Describe(text, Ordered, ContinueOnFailure, func() {
		BeforeAll(func(ctx context.Context) { startController(ctx) })
		specs()
	})
}

// startController starts one controller with --stride 1, so that Sequential codes are 0, 1, 2 and so on.
func startController(ctx context.Context) *harness.Process {
	GinkgoHelper()
	return cluster.StartControllers(ctx, 1, "--stride", "1", "--follow", "ingress")[0]
}
