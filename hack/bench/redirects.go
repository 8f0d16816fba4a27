package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// flushInterval is the default of --stats-flush-interval. A run with statistics gives the redirector
// about that much load, so that its cost includes one whole flush.
const flushInterval = 10 * time.Second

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

	type setup struct {
		name, database string
		rounds         int
	}
	setups := []setup{{"no statistics", "", b.rounds}}
	if size == largeSize {
		// At this size it takes over a minute to store a click for every link, so one round must do.
		setups = append(setups, setup{"PostgreSQL", b.postgres, 1})
	} else {
		setups = append(setups, setup{"PostgreSQL", b.postgres, b.rounds}, setup{"SQLite", "sqlite:" + filepath.Join(b.dir, "clicks.db"), 1})
	}
	for _, statistics := range setups {
		// The redirector and nginx each get load for half of the time. Doubling the interval
		// therefore gives a flush as many clicks as it would have by default.
		redirector, err := c.runPinnedRedirector(ctx, "--stats-database", statistics.database, "--stats-flush-interval", (2 * flushInterval).String())
		if err != nil {
			return err
		}
		l := load{entries: c.entries, connections: 64, duration: 2*flushInterval - 2*time.Second}
		if statistics.database == "" {
			l.duration /= 3
		}
		f := figure{
			name: fmt.Sprintf("Speed by CPU per redirect, %d links, %s", size, statistics.name), unit: "µs",
			against: "nginx", inverse: true,
		}
		for range statistics.rounds {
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
// figure includes storing the clicks, even if that goes on after the load has ended.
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
		_, err := alternate(ctx, 100*time.Millisecond, loads...)
		return errors.Join(err, redirector.awaitFlush(ctx))
	}, redirector.pid, nginx.pid)
	for i := range took {
		costs[i] = took[i].Seconds() * 1e6 / float64(results[i].requests)
	}
	return costs, err
}

// awaitFlush waits until every click is stored. It fails if the redirector dropped clicks or their
// details, since doing less work would make it look faster than it is.
func (s server) awaitFlush(ctx context.Context) error {
	if s.process == nil {
		return nil
	}
	if _, err := s.process.Metric(ctx, "shortlink_click_tallies"); err != nil {
		return nil //nolint:nilerr // a redirector with no database lacks this metric, and has nothing to flush
	}
	for {
		waiting, err := s.process.Metric(ctx, "shortlink_clicks_unstored")
		if err != nil {
			return err
		} else if waiting == 0 {
			break
		}
		time.Sleep(4 * time.Second) // Poll rarely, because serving /metrics adds to the CPU time being measured.
	}
	for _, series := range []string{"shortlink_clicks_dropped_total", "shortlink_clicks_without_detail_total", `shortlink_click_batches_total{result="failed"}`} {
		if n, err := s.process.Metric(ctx, series); err != nil || n > 0 {
			return errors.Join(err, fmt.Errorf("%s is %v", series, n))
		}
	}
	return nil
}
