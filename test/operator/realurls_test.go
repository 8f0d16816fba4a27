package operator_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// `make test-real-urls` repeats this spec with a large public list: see realurls_long_test.go.
var _ = Describe("A catalog of URLs as people paste them", Label("real-urls"), func() {
	It("is shortened and served in full by three controllers", func(ctx context.Context) {
		file, err := os.ReadFile(filepath.Join(harness.Checkout(), "internal", "target", "testdata", "pasted-urls.txt"))
		Expect(err).NotTo(HaveOccurred())
		shortenAndVisit(ctx, urlsIn(file), time.Minute)
	})
})

// urlsIn splits a file that has one URL on each line.
func urlsIn(file []byte) []string {
	return strings.Split(strings.TrimSuffix(string(file), "\n"), "\n")
}
