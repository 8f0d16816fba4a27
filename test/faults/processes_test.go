package faults_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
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
	// served holds the keepsakes that a redirector has served, and so must serve whenever it is ready.
	served sync.Map

	mu   sync.Mutex
	line *line
	site *site // of a redirector
}

// site is one run of a redirector.
type site struct {
	harness.Visitor
	ready func() bool
}

func (p *pod) current() (*line, *site) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.line, p.site
}

func (w *world) startPod(name string, run func(context.Context, *pod, *line)) *pod {
	ctx, cancel := context.WithCancel(context.Background())
	seeds := w.dice(name)
	connect := func(p *pod) (context.Context, *line) {
		running, crash := context.WithCancel(ctx)
		l := &line{
			world: w, name: name, cut: running.Done(), crash: crash,
			dice: rand.New(rand.NewPCG(seeds.Uint64(), 0)), until: map[string]time.Time{}, expire: map[string]bool{},
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.line, p.site = l, nil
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

func (l *line) config() *rest.Config {
	cfg := rest.CopyConfig(l.plane.Config)
	cfg.Wrap(l.wrap)
	return cfg
}

func (w *world) startController(name string, estranged bool) *pod {
	return w.startPod(name, func(ctx context.Context, _ *pod, l *line) {
		l.estranged = estranged
		replica, err := controllers.New(ctx, l.config(), controllers.Options{
			Namespace: local.Namespace, Stride: int(w.stride.Load()), LeaseDuration: leaseDuration, Registry: prometheus.NewRegistry(),
		})
		if err == nil {
			err = replica.Run(ctx)
		}
		if ctx.Err() == nil {
			w.visits.complain(breach{promise: settles, detail: name + " ended by itself: " + errorText(err), about: []string{name}})
			<-ctx.Done()
		}
	})
}

func (w *world) startRedirector(name string) *pod {
	return w.startPod(name, func(ctx context.Context, p *pod, l *line) {
		l.readOnly = true
		r, err := redirector.New(l.config(), redirector.Options{Options: server.Options{
			MaxConnections: 64, Logger: slog.New(slog.DiscardHandler), Registry: prometheus.NewRegistry(), Clock: clock.RealClock{},
		}})
		Expect(err).NotTo(HaveOccurred())
		address, err := local.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		listener, err := net.Listen("tcp", address)
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		p.mu.Lock()
		p.site = &site{Visitor: harness.Visitor{Address: address}, ready: func() bool { return ctx.Err() == nil && r.Ready() }}
		p.mu.Unlock()
		Expect(r.Run(ctx, listener)).To(Succeed())
	})
}

func errorText(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}
