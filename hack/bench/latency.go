package main

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
)

// latency compares the 99th percentile latency of the redirector with nginx's, at half of nginx's top request rate.
func (b *bench) latency(ctx context.Context) error {
	c, nginx, stop, err := b.clusterWithNginx(ctx, smallSize)
	if err != nil {
		return err
	}
	defer stop()
	half, err := b.halfLoad(ctx, c.entries, nginx)
	if err = errors.Join(err, deprioritizeControlPlanes(ctx)); err != nil {
		return err
	}

	for _, trial := range []struct {
		name, database   string
		changesPerSecond int
		duration         time.Duration
	}{
		{"no statistics", "", 0, 2 * time.Second},
		{"no statistics, 100 changes a second", "", 100, 5 * time.Second},
		{"PostgreSQL on wrk's core", b.postgres, 0, 5 * flushInterval},
	} {
		redirector, err := c.runPinnedRedirector(ctx, "--stats-database", trial.database)
		if err != nil {
			return err
		}
		half.duration = trial.duration
		p99 := func(s server) func() (float64, error) {
			return func() (float64, error) { return b.p99While(ctx, c, trial.changesPerSecond, half, s) }
		}
		values, err := takeTurns(b.rounds*max(1, int(flushInterval/trial.duration)), p99(redirector), p99(nginx))
		if err != nil {
			return err
		}
		b.report(figure{name: "p99 at half load, " + trial.name, unit: "µs", ours: values[0], baseline: values[1], against: "nginx"})
		c.stopAll()
	}
	return nil
}

// halfLoad returns a load of half of nginx's top request rate. wrk has no rate setting, so each connection
// pauses between requests, and the number of connections is adjusted until the rate fits.
func (b *bench) halfLoad(ctx context.Context, entries []entry, nginx server) (load, error) {
	l := load{entries: entries, connections: 64, duration: 2 * time.Second}
	rates, err := takeTurns(3, func() (float64, error) {
		result, err := b.send(ctx, l, nginx)
		return result.perSecond, err
	})
	if err != nil {
		return load{}, err
	}
	full := median(rates[0])
	l.pause = time.Millisecond
	for range 3 {
		paced, err := b.send(ctx, l, nginx)
		if err != nil {
			return load{}, err
		}
		progress("  %d connections send %.0f of %.0f requests a second", l.connections, paced.perSecond, full)
		l.connections = min(1000, int(math.Round(float64(l.connections)*full/2/paced.perSecond)))
	}
	return l, nil
}

// p99While measures a server's 99th percentile latency while links are being edited. The edits are made
// even when the server is nginx, which does not see them, so that the machine is equally busy for both.
func (b *bench) p99While(ctx context.Context, c *cluster, changesPerSecond int, l load, s server) (float64, error) {
	var changing errgroup.Group
	started := time.Now()
	changing.Go(func() error {
		changes := changesPerSecond * int(l.duration/time.Second)
		err := c.change(ctx, changes, time.Second/time.Duration(max(1, changesPerSecond)))
		if took := time.Since(started); err == nil && took > l.duration*11/10 {
			progress("  the API server managed only %.0f changes a second", float64(changes)/took.Seconds())
		}
		return err
	})
	result, err := b.send(ctx, l, s)
	return result.p99Microseconds, errors.Join(err, changing.Wait(), s.awaitFlush(ctx))
}
