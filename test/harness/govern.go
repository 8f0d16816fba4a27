package harness

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

// This file has what an administrator does to a cluster.

// BlockReason is the reason of every block that Block makes.
const BlockReason = "Reported by the help desk"

// Block creates a block, which applies to the links of every spec until the calling node ends.
func (c *Cluster) Block(ctx context.Context, spec v1.LinkBlockSpec) *v1.LinkBlock {
	GinkgoHelper()
	spec.Reason = BlockReason
	block := &v1.LinkBlock{ObjectMeta: metav1.ObjectMeta{Name: c.uniqueName("report")}, Spec: spec}
	Expect(c.Client.Create(ctx, block)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(c.Client.Delete(ctx, block)) })
	return block
}

// Revoke takes a resource out of a shipped account's ClusterRole, until restore is called or the node ends.
func (c *Cluster) Revoke(ctx context.Context, account, resource string) (restore func()) {
	GinkgoHelper()
	var shipped rbacv1.ClusterRole
	Expect(c.Client.Get(ctx, client.ObjectKey{Name: account}, &shipped)).To(Succeed())
	shipped.ResourceVersion = ""
	reduced := shipped.DeepCopy()
	for _, rule := range reduced.Rules {
		if i := slices.Index(rule.Resources, resource); i >= 0 {
			rule.Resources[i] = "nothing"
		}
	}
	Expect(c.Client.Update(ctx, reduced)).To(Succeed())
	Eventually(func() error {
		return c.Kubectl(ctx, "auth", "can-i", "list", resource, "-A", "--as", "system:serviceaccount:"+local.Namespace+":"+account).Run()
	}).ShouldNot(Succeed())
	restore = sync.OnceFunc(func() { Expect(c.Client.Update(context.WithoutCancel(ctx), &shipped)).To(Succeed()) })
	DeferCleanup(restore)
	return restore
}

// ForeignCRDs are another project's CRDs. They are read from a Go module that is downloaded but never
// compiled. No go.sum lists that module, so its checksum is pinned here.
type ForeignCRDs struct {
	Module, Sum string
	Files       []string
}

// GatewayAPI is the CRD of HTTPRoute.
var GatewayAPI = ForeignCRDs{
	Module: "sigs.k8s.io/gateway-api@v1.6.3",
	Sum:    "h1:lKpJa5bGlraC/QeACvCpsHLdmO6y0iKfzVl6gzaFEYc=",
	Files:  []string{"config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"},
}

// InstallCRDs installs another project's CRDs for good, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, crds ForeignCRDs) {
	GinkgoHelper()
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", crds.Module)
	download.Dir = GinkgoT().TempDir() // Inside a module, the download would change its go.sum.
	output, err := download.Output()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	var module struct{ Dir, Sum string }
	Expect(json.Unmarshal(output, &module)).To(Succeed())
	Expect(module.Sum).To(Equal(crds.Sum), crds.Module)
	for _, file := range crds.Files {
		path := filepath.Join(module.Dir, file)
		output, err := c.Kubectl(ctx, "create", "-f", path).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		Eventually(func() error { return c.Kubectl(ctx, "wait", "--for=condition=Established", "-f", path).Run() }).Should(Succeed())
	}
}
