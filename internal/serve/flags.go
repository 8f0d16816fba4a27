// Package serve has the start-up code that all shortlink servers share: connecting to the cluster,
// logging, and serving health probes and metrics.
package serve

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/shortlink-operator/shortlink/internal/version"
)

// Flags are the command-line flags that every server has.
type Flags struct {
	kubeconfig     string
	metricsAddress string
	probeAddress   string
	logLevel       string
}

// AddTo registers the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file`; if it is not set, $KUBECONFIG, ~/.kube/config or the pod's service account is used")
	flags.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "`address` on which to serve /metrics, or 0 to turn it off")
	flags.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081", "`address` on which to serve /healthz and /readyz, or 0 to turn them off")
	flags.StringVar(&f.logLevel, "log-level", "info", "lowest `level` to log: debug, info, warn or error")
}

// Process holds what a running server needs: its cluster configuration and its logger.
type Process struct {
	Config *rest.Config
	Logger *slog.Logger
	flags  *Flags
}

// Start sets up logging and loads the cluster configuration. name identifies the server in the log and in
// its User-Agent.
func (f *Flags) Start(name string) (*Process, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(f.logLevel)); err != nil {
		return nil, fmt.Errorf("--log-level is %q: write debug, info, warn or error", f.logLevel)
	}
	handler := slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	log.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig, or run in a pod")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	cfg.UserAgent = "shortlink-" + name + "/" + version.String()

	logger := slog.New(handler)
	logger.Info("Starting", "server", name, "version", version.String())
	return &Process{Config: cfg, Logger: logger, flags: f}, nil
}
