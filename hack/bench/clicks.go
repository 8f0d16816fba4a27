package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// campaignDuration covers several folds at their longest interval.
const campaignDuration = 15 * flushInterval

// clicks sends a steady load, and measures whether the statistics keep up with it and lose nothing at a normal stop.
func (b *bench) clicks(ctx context.Context) error {
	c, err := b.cluster(ctx, largeSize)
	if err != nil {
		return err
	}
	return errors.Join(b.campaign(ctx, c, postgreSQL, 3, 20_000), b.campaign(ctx, c, sqlite, 1, 5_000))
}

func (b *bench) campaign(ctx context.Context, c *cluster, kind databaseKind, replicas, perSecond int) error {
	defer c.stopAll()
	dsn, store, err := b.newStore(ctx, kind)
	if err != nil {
		return err
	}
	defer store.Close()
	redirectors := make([]server, replicas)
	for i := range redirectors {
		if redirectors[i], err = c.runRedirector(ctx, nil, "--stats-database", dsn); err != nil {
			return err
		}
	}
	// The probe is a link that the load leaves out. Its namespace is the last that a fold comes to.
	p := probe{store: store, redirector: redirectors[0], entry: c.entries[9]}
	quiet, err := p.run(ctx, 2*flushInterval)
	if err != nil {
		return err
	}

	cpuBefore, err := b.postgresCPU(ctx)
	if err != nil {
		return err
	}
	// A connection also waits for each answer and for wrk's turn on its core, so there are two fifths more of them.
	const pause = 20 * time.Millisecond
	l := load{entries: slices.Delete(slices.Clone(c.entries), 9, 10), duration: campaignDuration, pause: pause}
	l.connections = perSecond * 7 / 5 / int(time.Second/pause) / replicas
	results := make([]loadResult, replicas)
	var sending errgroup.Group
	for i, redirector := range redirectors {
		wrk, err := b.startLoad(ctx, l, redirector, &results[i])
		if err != nil {
			return err
		}
		sending.Go(func() error { return wrk.work(ctx) })
	}
	// The last probes need up to a minute, and must not keep the redirectors running once the load has ended.
	delays, err := p.run(ctx, campaignDuration-time.Minute)
	if err = errors.Join(err, sending.Wait()); err != nil {
		return err
	}
	redirected, err := stopTogether(ctx, redirectors)
	if err != nil {
		return err
	}
	stored, err := storedClicks(ctx, store, c.entries)
	if err != nil {
		return err
	} else if stored != redirected {
		return fmt.Errorf("%s has %d of %d clicks", kind, stored, redirected)
	}

	rate := 0.0
	for _, result := range results {
		rate += result.perSecond
	}
	name, half := fmt.Sprintf("%s, %d replicas: ", kind, replicas), len(delays)/2
	b.report(figure{name: name + "clicks a second, none lost", ours: []float64{rate}, baseline: []float64{float64(perSecond)}, against: "asked for"})
	b.report(figure{name: name + "longest from click to report, quiet", unit: "s", ours: []float64{slices.Max(quiet)}, baseline: []float64{flushInterval.Seconds()}, against: "flush interval"})
	b.report(figure{name: name + "the same under load, later clicks", unit: "s", ours: []float64{slices.Max(delays[half:])}, baseline: []float64{slices.Max(delays[:half])}, against: "earlier clicks"})
	size, err := databaseBytes(ctx, dsn)
	b.report(figure{name: name + "size on disk for each link", unit: "B", ours: []float64{float64(size) / largeSize}})
	if kind == postgreSQL && err == nil {
		var cpu time.Duration
		cpu, err = b.postgresCPU(ctx)
		b.report(figure{name: name + "the server's CPU for each click", unit: "µs", ours: []float64{(cpu - cpuBefore).Seconds() * 1e6 / float64(stored)}})
	}
	return err
}

// stopTogether stops the redirectors normally, and returns how many redirects they have made.
func stopTogether(ctx context.Context, redirectors []server) (redirected int64, err error) {
	time.Sleep(100 * time.Millisecond) // wrk does not wait for its last answers.
	var stopping errgroup.Group
	for _, r := range redirectors {
		n, err := r.process.Metric(ctx, `shortlink_requests_total{outcome="redirected"}`)
		if err = errors.Join(err, r.checkNothingLost(ctx)); err != nil {
			return 0, err
		}
		redirected += int64(n)
		stopping.Go(r.process.Stop)
	}
	return redirected, stopping.Wait()
}

// storedClicks folds what the redirectors have left in the journal, as the next one would, and sums all clicks.
func storedClicks(ctx context.Context, store *stats.Store, entries []entry) (sum int64, err error) {
	if err := fold(ctx, store); err != nil {
		return 0, err
	}
	totals, err := store.Totals(ctx, linksOf(entries))
	for _, total := range totals {
		sum += total.People + total.Automated
	}
	return sum, err
}

func fold(ctx context.Context, store *stats.Store) error {
	return stats.NewFolder(store, clock.RealClock{}, slog.Default(), prometheus.NewRegistry()).Fold(ctx)
}

func linksOf(entries []entry) (links []stats.Link) {
	for _, e := range entries {
		links = append(links, stats.Link{Domain: "default", Namespace: e.Namespace, Codes: []string{e.code}})
	}
	return links
}

// probe measures the time from a click to its report.
type probe struct {
	store      *stats.Store
	redirector server
	entry      entry
	// reported is how many of its clicks have been seen in a report.
	reported int64
}

// run clicks twice a second for the given time, and returns the seconds that each click took to be reported.
func (p *probe) run(ctx context.Context, duration time.Duration) (delays []float64, err error) {
	var waiting []time.Time
	for end := time.Now().Add(duration); time.Now().Before(end) || len(waiting) > 0; time.Sleep(500 * time.Millisecond) {
		if now := time.Now(); now.Before(end) {
			if _, err := p.redirector.visit(ctx, p.entry.code); err != nil {
				return nil, err
			}
			waiting = append(waiting, now)
		}
		totals, err := p.store.Totals(ctx, linksOf([]entry{p.entry}))
		if err != nil {
			return nil, err
		}
		for ; p.reported < totals[0].Automated; p.reported++ {
			delays, waiting = append(delays, time.Since(waiting[0]).Seconds()), waiting[1:]
		}
	}
	return delays, nil
}
