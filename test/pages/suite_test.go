// Package pages checks the redirector's QR codes, info pages and directory, mostly in a real browser.
package pages

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestPages(t *testing.T) { harness.RunSuite(t, "Pages") }

var cluster *harness.Cluster

var _ = BeforeSuite(func(ctx context.Context) {
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
})

func listedAs(description string) harness.LinkOption {
	return func(s *v1.ShortLinkSpec) { s.Listed, s.Description = true, description }
}
