package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// fairness measures the time from creating a link to its first redirect, while another namespace's burst of
// links with 33 codes each keeps every worker busy. The baseline is the same time before the burst.
func (b *bench) fairness(ctx context.Context) (err error) {
	const burstSize, samples = 300, 10
	c, err := b.emptyCluster(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	redirector, err := c.runRedirector(ctx, nil)
	if err != nil {
		return err
	}
	controllers, err := c.runControllers(ctx, nil, 1)
	if err != nil {
		return err
	}
	entries := catalog(burstSize + 2*samples)
	slowest := func(entries []entry) (ms float64, err error) {
		for _, e := range entries {
			e.Namespace = team(1)
			started := time.Now()
			if err := c.createAndVisit(ctx, e, redirector); err != nil {
				return 0, fmt.Errorf("waiting for a link of another namespace: %w", err)
			}
			ms = max(ms, time.Since(started).Seconds()*1e3)
		}
		return ms, nil
	}

	idle, err := slowest(entries[:samples])
	if err != nil {
		return err
	}
	if err := c.createWithAllCodes(ctx, team(0), entries[2*samples:]); err != nil {
		return err
	}
	busy, err := slowest(entries[samples : 2*samples])
	if err != nil {
		return err
	}
	if pending, err := controllers[0].Metric(ctx, `shortlink_links{state="pending"}`); err != nil || pending < burstSize/10 {
		return errors.Join(err, errors.New("the burst ended before the measurement did: make it larger"))
	}
	b.report(figure{
		name: "Create to first redirect during another namespace's burst, slowest of 10", unit: "ms",
		ours: []float64{busy}, baseline: []float64{idle}, against: "no burst",
	})
	return nil
}

// createWithAllCodes creates links in one namespace, each with a code and the 32 aliases that it may have.
func (c *cluster) createWithAllCodes(ctx context.Context, namespace string, entries []entry) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, e := range entries {
		link := e.link()
		link.Namespace, link.Spec.Code = namespace, e.code
		for i := range 32 {
			link.Spec.Aliases = append(link.Spec.Aliases, fmt.Sprint(e.code, "-", i))
		}
		group.Go(func() error { return c.admin.Create(ctx, link) })
	}
	return group.Wait()
}
