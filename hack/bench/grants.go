package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// grant makes the two writes that a controller makes for a new link, the claim and the status, and nothing else.
func (c *cluster) grant(ctx context.Context, e entry, link *v1.ShortLink, claim *v1.CodeClaim) error {
	if err := c.bare.Create(ctx, claim); err != nil {
		return err
	}
	link.Status = e.status()
	return c.bare.Status().Update(ctx, link)
}

// grants measures how fast a burst of new links gets codes: from a bare client, one controller and three controllers.
func (b *bench) grants(ctx context.Context) (err error) {
	var contenders []contender
	for _, replicas := range []int{0, 1, 3} {
		others := controlPlanes(ctx)
		c, failure := b.emptyCluster(ctx)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, c.Stop()) }()
		burst, failure := c.prepareBurst(ctx, replicas)
		if failure != nil {
			return failure
		}
		burst.pids = append(burst.pids, slices.DeleteFunc(controlPlanes(ctx), func(pid int) bool { return slices.Contains(others, pid) })...)
		contenders = append(contenders, burst)
	}
	ran, err := alternate(ctx, 500*time.Millisecond, contenders...)
	if err != nil {
		return err
	}
	for _, c := range contenders {
		progress("  CPU seconds of the controllers, etcd and the API server: %.1f", cpuSeconds(c.pids))
	}
	rate := func(i int) []float64 { return []float64{smallSize / ran[i].Seconds()} }
	b.report(figure{name: "Links granted, one replica", unit: "a second", ours: rate(1), baseline: rate(0), against: "bare client"})
	b.report(figure{name: "Links granted, three replicas", unit: "a second", ours: rate(2), baseline: rate(1), against: "one replica"})
	return nil
}

// prepareBurst returns a contender that stores new links and waits until all have codes. The given number
// of controllers grants the codes, or a bare client does if replicas is 0.
func (c *cluster) prepareBurst(ctx context.Context, replicas int) (burst contender, err error) {
	c.entries = catalog(smallSize)
	records, err := c.records(ctx, false)
	if err != nil {
		return contender{}, err
	}
	controllers, err := c.runControllers(ctx, nil, replicas)
	for _, p := range controllers {
		burst.pids = append(burst.pids, p.PID())
	}
	burst.work = func(ctx context.Context) error {
		if err := c.store(ctx, records, singly); err != nil {
			return err
		} else if replicas == 0 {
			return c.grantAll(ctx)
		}
		return until(ctx, "every link is ready", func() (bool, error) {
			ready, err := controllers[0].Metric(ctx, `shortlink_links{state="ready"}`)
			return ready == smallSize, err
		})
	}
	return burst, err
}

func (c *cluster) grantAll(ctx context.Context) error {
	var links v1.ShortLinkList
	if err := c.bare.List(ctx, &links); err != nil {
		return err
	}
	if len(links.Items) != len(c.entries) {
		return fmt.Errorf("%d links are stored, and not %d", len(links.Items), len(c.entries))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range links.Items {
		e, link := c.entries[i], &links.Items[i]
		e.LinkReference, link.ManagedFields = v1.LinkReference{Namespace: link.Namespace, Name: link.Name}, nil
		group.Go(func() error { return c.grant(ctx, e, link, e.claim(int64(i))) })
	}
	return group.Wait()
}
