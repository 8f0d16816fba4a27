package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Registry returns the registry that /metrics serves. controller-runtime and client-go register their
// metrics there too.
func (p *Process) Registry() prometheus.Registerer { return metrics.Registry }

// Listen listens on a TCP address. flag is the name of the flag that set the address, for the error
// message.
func Listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: choose another address with --%s (%w)", address, flag, err)
	}
	return listener, nil
}

// Run calls work, and serves probes and metrics until it returns.
func (p *Process) Run(ctx context.Context, ready func() bool, work func() error) error {
	probes := http.NewServeMux()
	probes.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	probes.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	scrapes := http.NewServeMux()
	scrapes.Handle("/metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))

	for _, port := range []struct {
		flag, address string
		handler       http.Handler
	}{
		{"health-probe-bind-address", p.flags.probeAddress, probes},
		{"metrics-bind-address", p.flags.metricsAddress, scrapes},
	} {
		if port.address == "0" {
			continue
		}
		listener, err := Listen(ctx, port.flag, port.address)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: port.handler, ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
		defer server.Close()
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				p.Logger.Error("A port stopped answering", "flag", port.flag, "err", err)
			}
		}()
	}
	return work()
}
