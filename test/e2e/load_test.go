//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// load repeats a step at a steady pace until it is stopped. It has a limit on steps and on time.
// Reaching either is an error, since the load would then have ended before the change that it was meant to cover.
type load struct {
	halt    func()
	workers sync.WaitGroup
	steps   atomic.Int64

	mu       sync.Mutex
	failures []string
}

const loadLifetime = 2 * rolloutTimeout

// startLoad has each worker take a step every interval. Steps are numbered from 1.
func startLoad(ctx context.Context, workers int, interval time.Duration, limit int64, step func(n int64) error) *load {
	halted := make(chan struct{})
	l := &load{halt: sync.OnceFunc(func() { close(halted) })}
	deadline := time.Now().Add(loadLifetime)
	for range workers {
		l.workers.Go(func() {
			pace := time.NewTicker(interval)
			defer pace.Stop()
			for {
				select {
				case <-halted:
					return
				case <-ctx.Done():
					l.fail(ctx.Err())
					return
				case <-pace.C:
				}
				n := l.steps.Add(1)
				if n > limit || time.Now().After(deadline) {
					l.fail(fmt.Errorf("the load reached %d steps or %s before the change was over", limit, loadLifetime))
					return
				}
				if err := step(n); err != nil {
					l.fail(fmt.Errorf("%s: step %d: %w", time.Now().Format(time.StampMilli), n, err))
				}
			}
		})
	}
	return l
}

func (l *load) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failures = append(l.failures, err.Error())
}

// stop returns how many steps were taken, and an error if any failed.
func (l *load) stop() (int, error) {
	l.halt()
	l.workers.Wait()
	steps := int(l.steps.Load())
	if failed := len(l.failures); failed > 0 {
		return steps, fmt.Errorf("%d of %d steps failed, from %q to %q", failed, steps, l.failures[0], l.failures[failed-1])
	}
	return steps, nil
}

// startTraffic visits the short URLs through the Ingress, 200 times a second on kept-alive connections.
// Half of the requests are POSTs. Proxies and clients do not retry those, so a dropped connection cannot go unnoticed.
func startTraffic(ctx context.Context, targets map[string]string) *load {
	urls := slices.Sorted(maps.Keys(targets))
	return startLoad(ctx, 4, 20*time.Millisecond, 50_000, func(n int64) error {
		url, method := urls[int(n/2)%len(urls)], []string{http.MethodGet, http.MethodPost}[n%2]
		answer, err := ingress.Visit(url, harness.WithMethod(method))
		if err == nil && (answer.Status != http.StatusFound || answer.Location != targets[url]) {
			err = fmt.Errorf("%s %s answered %d, to %q", method, url, answer.Status, answer.Location)
		}
		return err
	})
}

// startBurst creates 25 links a second, all with generated codes.
func startBurst(ctx context.Context, namespace string) *load {
	return startLoad(ctx, 2, 80*time.Millisecond, 3000, func(n int64) error {
		name := fmt.Sprint("burst-", n)
		return cluster.Client.Create(ctx, harness.Link(defaultDomain, namespace, name, "https://example.com/"+name))
	})
}
