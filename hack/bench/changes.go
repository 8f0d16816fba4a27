package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// change edits the targets of n random links, starting one edit every interval.
func (c *cluster) change(ctx context.Context, n int, interval time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	started := time.Now()
	for i, which := range rand.Perm(len(c.entries))[:n] {
		time.Sleep(time.Until(started.Add(time.Duration(i) * interval)))
		e := c.entries[which]
		patch := fmt.Appendf(nil, `{"spec":{"target":"%s&v=%d"}}`, e.target, rand.Uint32())
		group.Go(func() error { return c.admin.Patch(ctx, e.link(), client.RawPatch(types.MergePatchType, patch)) })
	}
	return group.Wait()
}

// changeCost measures the CPU time that a controller and a redirector together spend on one edit.
// It compares the large cluster with the small one, and edits both at the same time.
func (b *bench) changeCost(ctx context.Context) error {
	const changes = 3000
	var pids []int
	for _, size := range []int{largeSize, smallSize} {
		c, err := b.cluster(ctx, size)
		if err != nil {
			return err
		}
		defer c.stopAll()
		redirector, err := c.runRedirector(ctx, nil)
		if err != nil {
			return err
		}
		controllers, err := c.runControllers(ctx, nil, 1)
		if err != nil {
			return err
		}
		pids = append(pids, redirector.pid, controllers[0].PID())
	}
	took, err := cpuDuring(func() error {
		var changing errgroup.Group
		for _, c := range b.clusters {
			changing.Go(func() error { return c.change(ctx, changes, 25*time.Millisecond) })
		}
		return errors.Join(changing.Wait(), awaitIdle(ctx, pids[1]), awaitIdle(ctx, pids[3]))
	}, pids...)
	if err != nil {
		return err
	}
	cost := func(i int) []float64 { return []float64{(took[i] + took[i+1]).Seconds() * 1e6 / changes} }
	b.report(figure{name: "CPU per change, 100000 links", unit: "µs", ours: cost(0), baseline: cost(2), against: "10000 links"})
	return nil
}
