package plugin

import (
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// cluster is the one that kubectl's flags choose. Nothing is read or dialled until a command connects.
type cluster struct {
	flags *genericclioptions.ConfigFlags
}

// connect returns a client for the three kinds, and the namespace of the flag or else of the context.
func (c cluster) connect(warnings io.Writer) (client.Client, string, error) {
	config, err := c.flags.ToRESTConfig()
	if err != nil {
		return nil, "", fmt.Errorf("read the kubeconfig: %w: choose a cluster with --kubeconfig or --context", err)
	}
	namespace, _, err := c.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, "", fmt.Errorf("find the namespace: %w: name one with --namespace", err)
	}
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	config.QPS = -1 // the API server has its own limits, and the default of 5 a second would make bulk work take hours
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, "", err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, "", fmt.Errorf("connect to %s: %w", config.Host, err)
	}
	return kube, namespace, nil
}

// explain adds the way out to an error that a cluster without the CRDs gives.
func explain(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: install shortlink in this cluster, or choose another with --context", err)
	}
	return err
}
