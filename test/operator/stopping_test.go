package operator_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// powerless is a service account with no role.
const powerless = "nobody"

var _ = DescribeTable("A server that cannot read the cluster stops when it is told to", func(ctx context.Context, subcommand string, flags ...string) {
	_, err := cluster.KeyFor(ctx, local.Namespace, powerless)
	Expect(err).NotTo(HaveOccurred())
	process := cluster.Run(ctx, powerless, subcommand, flags...)
	Eventually(process.Log).Should(ContainSubstring("forbidden"))
	Expect(process.Ready(ctx)).To(BeFalse())
	Expect(process.Stop()).To(Succeed())
},
	Entry("the controller", "controller"),
	Entry("the redirector", "redirector", "--bind-address", "127.0.0.1:0", "--drain-period", "0s"),
	Entry("the REST API", "api", "--bind-address", "127.0.0.1:0"),
)
