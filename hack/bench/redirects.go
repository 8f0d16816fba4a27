package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// flushInterval is the default of --stats-flush-interval.
const flushInterval = 10 * time.Second

// While CPU is compared, the redirector gets load for four fifths of the time, and nginx for the rest. Its flush
// interval is stretched to match, so that a flush has as many clicks as it would have by default.
const (
	nginxTurn, redirectorTurn = 50 * time.Millisecond, 200 * time.Millisecond
	stretchedInterval         = flushInterval * 5 / 4
)

func (b *bench) redirectCPU(ctx context.Context) error {
	for _, size := range []int{smallSize, largeSize} {
		if err := b.redirectCPUAt(ctx, size); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) redirectCPUAt(ctx context.Context, size int) error {
	c, nginx, stop, err := b.clusterWithNginx(ctx, size)
	if err != nil {
		return err
	}
	defer stop()

	for _, statistics := range []databaseKind{noDatabase, postgreSQL, sqlite} {
		dsn, err := b.newDatabase(ctx, statistics)
		if err != nil {
			return err
		}
		redirector, err := c.runPinnedRedirector(ctx, "--stats-database", dsn, "--stats-flush-interval", stretchedInterval.String())
		if err != nil {
			return err
		}
		// Five flushes take long enough to even out the machine's speed, so they get one round.
		l, rounds := load{entries: c.entries, connections: 64, duration: 5 * stretchedInterval}, 1
		if statistics == noDatabase {
			l.duration, rounds = 8*time.Second, b.rounds
		}
		f := figure{
			name: fmt.Sprintf("Speed by CPU per redirect, %d links, %s", size, statistics), unit: "µs",
			against: "nginx", inverse: true,
		}
		for range rounds {
			costs, err := b.cpuPerRedirect(ctx, l, redirector, nginx)
			if err != nil {
				return err
			}
			f.ours, f.baseline = append(f.ours, costs[0]), append(f.baseline, costs[1])
		}
		b.report(f)
		c.stopAll()
	}
	return nil
}

// runPinnedRedirector starts a redirector that may use only serverCore, and checks its answers.
func (c *cluster) runPinnedRedirector(ctx context.Context, flags ...string) (server, error) {
	s, err := c.runRedirector(ctx, onCore(serverCore), flags...)
	if err != nil {
		return server{}, err
	}
	return s, s.check(ctx, c.entries)
}

// cpuPerRedirect returns the CPU microseconds per redirect of the redirector and of nginx. The redirector's
// figure includes flushing and folding the clicks, even if that goes on after the load has ended.
func (b *bench) cpuPerRedirect(ctx context.Context, l load, redirector, nginx server) (costs [2]float64, err error) {
	var results [2]loadResult
	took, err := cpuDuring(func() error {
		var loads []contender
		for i, s := range []server{redirector, nginx} {
			wrk, err := b.startLoad(ctx, l, s, &results[i])
			if err != nil {
				return err
			}
			loads = append(loads, wrk)
		}
		loads[0].extra = redirectorTurn - nginxTurn
		_, err := alternate(ctx, nginxTurn, loads...)
		return errors.Join(err, redirector.awaitFlush(ctx))
	}, redirector.pid, nginx.pid)
	for i := range took {
		costs[i] = took[i].Seconds() * 1e6 / float64(results[i].requests)
	}
	return costs, err
}

// awaitFlush waits until every click is stored and folded. It fails if the redirector dropped clicks or
// their details, since doing less work would make it look faster than it is.
func (s server) awaitFlush(ctx context.Context) error {
	if s.process == nil {
		return nil
	}
	if _, err := s.process.Metric(ctx, "shortlink_click_tallies"); err != nil {
		return nil //nolint:nilerr // a redirector with no database lacks this metric, and has nothing to flush
	}
	for _, series := range []string{"shortlink_clicks_unstored", "shortlink_click_fold_lag_seconds"} {
		for waiting := 1.0; waiting > 0; {
			// Poll rarely, because serving /metrics adds to the CPU time being measured. The lag is also up to 2 s old.
			time.Sleep(3 * time.Second)
			var err error
			if waiting, err = s.process.Metric(ctx, series); err != nil {
				return err
			}
		}
	}
	return s.checkNothingLost(ctx)
}

func (s server) checkNothingLost(ctx context.Context) error {
	for _, series := range []string{"shortlink_clicks_dropped_total", "shortlink_clicks_without_detail_total", `shortlink_click_batches_total{result="failed"}`} {
		if n, err := s.process.Metric(ctx, series); err != nil || n > 0 {
			return errors.Join(err, fmt.Errorf("%s is %v", series, n))
		}
	}
	return nil
}
