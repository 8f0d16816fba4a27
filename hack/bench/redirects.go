package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// flushInterval is the redirector's default. A run with statistics lasts as long, and so pays for a whole flush.
const flushInterval = 10 * time.Second

func (b *bench) redirectCPU(ctx context.Context) error {
	for _, size := range []int{few, many} {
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

	for _, statistics := range []struct {
		name, database string
		rounds         int
		goal           goal
	}{
		{"no statistics", "", b.rounds, goal{atLeast: 1}},
		{"PostgreSQL", b.postgres, b.rounds, goal{atLeast: 0.9}},
		{"SQLite", "sqlite:" + filepath.Join(b.dir, fmt.Sprint(size, ".db")), 1, goal{}},
	} {
		if size == many && statistics.database != "" {
			if statistics.goal == (goal{}) {
				continue
			}
			statistics.rounds = 1 // storing a click on every link takes a minute
		}
		// Each has the machine half of the time, so it is this long between flushes for the default's worth of clicks.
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
			against: "nginx", inverse: true, goal: statistics.goal,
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

func (c *cluster) runPinnedRedirector(ctx context.Context, flags ...string) (server, error) {
	s, err := c.runRedirector(ctx, onCore(serverCore), flags...)
	if err != nil {
		return server{}, err
	}
	return s, s.check(ctx, c.entries)
}

// cpuPerRedirect returns each server's microseconds. They include storing the clicks, however long after the load that ends.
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

// awaitFlush waits until every click is stored, and fails if the redirector saved work by counting less.
func (s server) awaitFlush(ctx context.Context) error {
	if s.process == nil {
		return nil
	}
	if _, err := s.process.Metric(ctx, "shortlink_click_tallies"); err != nil {
		return nil //nolint:nilerr // it has no database
	}
	for {
		waiting, err := s.process.Metric(ctx, "shortlink_clicks_unstored")
		if err != nil {
			return err
		} else if waiting == 0 {
			break
		}
		time.Sleep(4 * time.Second) // a scrape costs the redirector CPU too
	}
	for _, series := range []string{"shortlink_clicks_dropped_total", "shortlink_clicks_without_detail_total", `shortlink_click_batches_total{result="failed"}`} {
		if n, err := s.process.Metric(ctx, series); err != nil || n > 0 {
			return errors.Join(err, fmt.Errorf("%s is %v", series, n))
		}
	}
	return nil
}
