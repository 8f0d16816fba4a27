package manifests_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// foreignCRDs are other projects' CRDs. They are read from Go modules that are downloaded but never
// compiled. No go.sum lists those modules, so their checksums are pinned here.
var foreignCRDs = []struct {
	module, sum string
	files       []string
}{
	{
		module: "sigs.k8s.io/gateway-api@v1.6.3",
		sum:    "h1:lKpJa5bGlraC/QeACvCpsHLdmO6y0iKfzVl6gzaFEYc=",
		files:  []string{"config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"},
	},
	{
		module: "github.com/prometheus-operator/prometheus-operator@v0.85.0",
		sum:    "h1:M5xLCLEoaW2IJfnuCwFzzpL+jSVQu3KGT84Pye+fW8s=",
		files: []string{
			"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml",
			"example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
		},
	},
	{
		module: "github.com/fluxcd/helm-controller@v1.4.0",
		sum:    "h1:rkm8rmB6Na7eNc4pJOnvtXEaJ19iKluRtayHKjBxcUM=",
		files:  []string{"config/crd/bases/helm.toolkit.fluxcd.io_helmreleases.yaml"},
	},
	{
		module: "github.com/fluxcd/source-controller@v1.7.0",
		sum:    "h1:/fBgS4CSmT5Jj/fjQDF92y+pC3gst1GJjgNSzY8Ff9I=",
		files:  []string{"config/crd/bases/source.toolkit.fluxcd.io_gitrepositories.yaml"},
	},
	{
		module: "github.com/argoproj/argo-cd/v3@v3.1.0",
		sum:    "h1:2+gPskQKCyPC9DzRSWQ1AvmS3WiIlRR7bKz/FO3DozI=",
		files:  []string{"manifests/crds/application-crd.yaml"},
	},
}

var foreignInstalled sync.Once

func installForeignCRDs(ctx context.Context) {
	GinkgoHelper()
	foreignInstalled.Do(func() {
		for _, source := range foreignCRDs {
			download := exec.CommandContext(ctx, "go", "mod", "download", "-json", source.module)
			download.Dir = GinkgoT().TempDir() // Inside a module, the download would change its go.sum.
			var module struct{ Dir, Sum string }
			Expect(json.Unmarshal([]byte(output(download)), &module)).To(Succeed())
			Expect(module.Sum).To(Equal(source.sum), source.module)
			for _, file := range source.files {
				path := filepath.Join(module.Dir, file)
				output(cluster.Kubectl(ctx, "create", "-f", path))
				Eventually(func() error {
					return cluster.Kubectl(ctx, "wait", "--for=condition=Established", "-f", path).Run()
				}).Should(Succeed())
			}
		}
	})
}
