//go:build long

package operator_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("The public list of real URLs", Label("real-urls"), func() {
	It("is shortened and served in full by three controllers", func(ctx context.Context) {
		targets := urlsIn(harness.SharedData("real-urls.txt"))
		Expect(targets).To(HaveLen(10877))
		shortenAndVisit(ctx, targets, 15*time.Minute)
	})
})
