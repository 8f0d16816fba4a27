package manifests_test

import (
	"context"
	"sync"

	. "github.com/onsi/ginkgo/v2"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var foreignCRDs = []harness.ForeignCRDs{
	harness.GatewayAPI,
	{
		Module: "github.com/prometheus-operator/prometheus-operator@v0.85.0",
		Sum:    "h1:M5xLCLEoaW2IJfnuCwFzzpL+jSVQu3KGT84Pye+fW8s=",
		Files: []string{
			"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml",
			"example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
		},
	},
	{
		Module: "github.com/fluxcd/helm-controller@v1.4.0",
		Sum:    "h1:rkm8rmB6Na7eNc4pJOnvtXEaJ19iKluRtayHKjBxcUM=",
		Files:  []string{"config/crd/bases/helm.toolkit.fluxcd.io_helmreleases.yaml"},
	},
	{
		Module: "github.com/fluxcd/source-controller@v1.7.0",
		Sum:    "h1:/fBgS4CSmT5Jj/fjQDF92y+pC3gst1GJjgNSzY8Ff9I=",
		Files:  []string{"config/crd/bases/source.toolkit.fluxcd.io_gitrepositories.yaml"},
	},
	{
		Module: "github.com/argoproj/argo-cd/v3@v3.1.0",
		Sum:    "h1:2+gPskQKCyPC9DzRSWQ1AvmS3WiIlRR7bKz/FO3DozI=",
		Files:  []string{"manifests/crds/application-crd.yaml"},
	},
}

var foreignInstalled sync.Once

func installForeignCRDs(ctx context.Context) {
	GinkgoHelper()
	foreignInstalled.Do(func() {
		for _, crds := range foreignCRDs {
			cluster.InstallCRDs(ctx, crds)
		}
	})
}
