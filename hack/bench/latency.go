package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
)

func (b *bench) latency(ctx context.Context) error {
	c, err := b.cluster(ctx, few)
	if err != nil {
		return err
	}
	defer c.stopAll()
	nginx, stop, err := b.runNginx(ctx, c.entries)
	if err != nil {
		return err
	}
	defer stop()
	redirector, err := c.runPinnedRedirector(ctx, "--stats-database", b.postgres)
	if err != nil {
		return err
	}
	half, err := b.halfLoad(ctx, c.entries, nginx)
	if err = errors.Join(err, yieldCores(ctx)); err != nil {
		return err
	}

	for _, changes := range []int{0, 100} {
		p99 := func(s server) func() (float64, error) {
			return func() (float64, error) { return b.p99While(ctx, c, changes, half, s) }
		}
		values, err := takeTurns(b.rounds, p99(redirector), p99(nginx))
		if err != nil {
			return err
		}
		b.report(figure{
			name: fmt.Sprintf("p99 latency at half load, %d changes a second", changes), unit: "µs",
			ours: values[0], baseline: values[1], against: "nginx", goal: goal{atMost: 1.5},
		})
	}
	return nil
}

// halfLoad finds how many connections, each pausing between requests, send half of what nginx can answer.
func (b *bench) halfLoad(ctx context.Context, entries []entry, nginx server) (load, error) {
	l := load{entries: entries, connections: 64, duration: 2 * time.Second}
	full, err := b.send(ctx, l, nginx)
	if err != nil {
		return load{}, err
	}
	l.pause = time.Millisecond
	for range 4 {
		paced, err := b.send(ctx, l, nginx)
		if err != nil {
			return load{}, err
		}
		progress("  %d connections send %.0f of %.0f requests a second", l.connections, paced.perSecond, full.perSecond)
		l.connections = min(1000, int(math.Round(float64(l.connections)*full.perSecond/2/paced.perSecond)))
	}
	l.duration = flushInterval
	return l, nil
}

// p99While changes links under nginx too, whose table stays as it is, so that the machine is as busy for both.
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
