package operator_test

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shortlink-operator/shortlink/hack/local"
)

var _ = Describe("config/default", func() {
	It("is accepted, and its Deployments' arguments and accounts start the programs", func(ctx context.Context) {
		output, err := cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--warnings-as-errors",
			"-k", filepath.Join(cluster.Checkout, "config", "default")).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)

		var deployments appsv1.DeploymentList
		Expect(cluster.Client.List(ctx, &deployments, client.InNamespace(local.Namespace))).To(Succeed())
		Expect(deployments.Items).To(HaveLen(2))
		for _, deployment := range deployments.Items {
			pod := deployment.Spec.Template.Spec
			// The last value of a flag wins, so flags that are appended later move every listener to a
			// free port on loopback.
			subcommand, flags := pod.Containers[0].Args[0], pod.Containers[0].Args[1:]
			for i, flag := range flags {
				flags[i] = strings.ReplaceAll(flag, "$(POD_NAMESPACE)", deployment.Namespace) // as the kubelet does
			}
			if subcommand == "redirector" {
				flags = append(flags, "--bind-address=127.0.0.1:0", "--drain-period=0s")
			}
			Expect(cluster.Run(ctx, pod.ServiceAccountName, subcommand, flags...).WaitReady(ctx)).To(Succeed())
		}
	})
})
