package faults_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"path/filepath"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/controllers"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/redirector"
	"github.com/shortlink-operator/shortlink/redirector/server"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const leaseDuration = 2 * time.Second

// pod runs a program, and runs it again whenever it crashes.
type pod struct {
	stop func()
	// served holds the codes of untouched links that this redirector has served once. From then on it must
	// serve them whenever it is ready.
	served sync.Map

	mu         sync.Mutex
	connection *connection
	instance   *instance // nil for a controller
	// crashedCutOff is a connection after whose crash the program starts without the API server.
	crashedCutOff *connection
}

// instance is one run of a redirector, from its start to its crash.
type instance struct {
	harness.Visitor
	ready func() bool
}

func (p *pod) current() (*connection, *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.connection, p.instance
}

func (w *world) startPod(name string, run func(context.Context, *pod, *connection)) *pod {
	ctx, cancel := context.WithCancel(context.Background())
	seeds := w.rng(name)
	connect := func(p *pod) (context.Context, *connection) {
		running, crash := context.WithCancel(ctx)
		l := &connection{
			world: w, name: name, crashed: running.Done(), crash: crash,
			rng: rand.New(rand.NewPCG(seeds.Uint64(), 0)), until: map[string]time.Time{}, breaking: map[string]watchBreak{},
			noStreamingLists: seeds.IntN(2) == 0, registry: prometheus.NewRegistry(),
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.crashedCutOff != nil && p.crashedCutOff == p.connection {
			l.set(disconnected, time.Hour)
		}
		p.connection, p.instance = l, nil
		return running, l
	}

	var done sync.WaitGroup
	p := &pod{stop: func() { cancel(); done.Wait() }}
	running, l := connect(p)
	done.Go(func() {
		defer GinkgoRecover()
		for ; ctx.Err() == nil; running, l = connect(p) {
			w.trace.note("%s starts", name)
			run(running, p, l)
			l.crash()
		}
	})
	return p
}

func (l *connection) config() *rest.Config {
	cfg := rest.CopyConfig(l.plane.Config)
	cfg.Wrap(l.wrap)
	return cfg
}

func (w *world) startController(name string, isolated bool) *pod {
	return w.startPod(name, func(ctx context.Context, _ *pod, l *connection) {
		l.isolated = isolated
		replica, err := controllers.New(ctx, l.config(), controllers.Options{
			Namespace: local.Namespace, Stride: int(w.stride.Load()), LeaseDuration: leaseDuration, Registry: l.registry,
		})
		if err == nil {
			err = replica.Run(ctx)
		}
		if ctx.Err() == nil {
			w.visits.report(violation{promise: settles, detail: name + " ended by itself: " + errorText(err), about: []string{name}})
			<-ctx.Done()
		}
	})
}

func (w *world) startRedirector(name string) *pod {
	// The folder outlasts a restart but not the pod, as an emptyDir does.
	file := filepath.Join(GinkgoT().TempDir(), "snapshot")
	return w.startPod(name, func(ctx context.Context, p *pod, l *connection) {
		l.readOnly = true
		r, err := redirector.New(l.config(), redirector.Options{SnapshotFile: file, Options: server.Options{
			MaxConnections: 64, Logger: slog.New(slog.DiscardHandler), Registry: l.registry, Clock: clock.RealClock{},
		}})
		Expect(err).NotTo(HaveOccurred())
		address, err := local.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		listener, err := net.Listen("tcp", address)
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		p.mu.Lock()
		p.instance = &instance{Visitor: harness.Visitor{Address: address}, ready: func() bool { return ctx.Err() == nil && r.Ready() }}
		p.mu.Unlock()
		Expect(r.Run(ctx, listener)).To(Succeed())
	})
}

// metric returns the sum of a gauge or counter of the process, over all its labels.
func (l *connection) metric(name string) (sum float64) {
	families, err := l.registry.Gather()
	Expect(err).NotTo(HaveOccurred())
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == name {
				sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func errorText(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}
