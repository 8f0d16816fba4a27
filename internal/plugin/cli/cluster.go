// Package cli holds what the commands of `kubectl shortlink` share: the connection to the cluster,
// the selection of links, dry runs, output formats and shell completion.
package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// FieldOwner is the field manager that the API server records for the plugin's writes.
const FieldOwner = "kubectl-shortlink"

// Cluster is the cluster that kubectl's flags, such as --context, select. The kubeconfig is not read
// until a command asks for it, so commands that work offline need none.
type Cluster struct {
	flags *genericclioptions.ConfigFlags
}

// NewCluster adds kubectl's connection flags to the root command, and returns the cluster that they select.
func NewCluster(root *cobra.Command) Cluster {
	flags := genericclioptions.NewConfigFlags(true)
	flags.AddFlags(root.PersistentFlags())
	return Cluster{flags: flags}
}

// NamespaceFlag returns the value of --namespace, or "" if it was not given. Unlike Connect, it does
// not fall back to the namespace of the kubeconfig's context.
func (c Cluster) NamespaceFlag() string { return *c.flags.Namespace }

// IsInKubeconfig reports whether the kubeconfig has a cluster of this name.
func (c Cluster) IsInKubeconfig(name string) bool {
	config, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	return err == nil && config.Clusters[name] != nil
}

// RESTConfig returns the cluster's address and the user's credentials.
func (c Cluster) RESTConfig() (*rest.Config, error) {
	config, err := c.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w: choose a cluster with --kubeconfig or --context", err)
	}
	return config, nil
}

// Connect returns a client for shortlink's kinds, and the namespace to work in: that of --namespace,
// or else that of the context. Warnings from the API server are written to warnings.
func (c Cluster) Connect(warnings io.Writer) (client.Client, string, error) {
	config, err := c.RESTConfig()
	if err != nil {
		return nil, "", err
	}
	namespace, _, err := c.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, "", fmt.Errorf("find the namespace: %w: name one with --namespace", err)
	}
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	// Turn off the client's rate limit. At its default of 5 requests a second a large import would take
	// hours, and the API server has limits of its own.
	config.QPS = -1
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

// WithInstallHint adds advice to an error that means that the cluster lacks shortlink's CRDs. It
// returns any other error unchanged.
func WithInstallHint(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: install shortlink in this cluster, or choose another with --context", err)
	}
	return err
}
