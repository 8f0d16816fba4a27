package main

import (
	"context"
	"errors"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// lists compares the peak memory of each program while it starts from a server that has no streaming
// lists with its peak when it starts from one that has. It takes one round, since each needs a restart
// of the API server.
func (b *bench) lists(ctx context.Context) error {
	c, err := b.cluster(ctx, largeSize)
	if err != nil {
		return err
	}
	setStreaming := func(on bool) error {
		return c.withAPIServerStopped(ctx, func() error { c.SetStreamingLists(on); return nil })
	}
	streamed, err := c.startingPeaks(ctx, b.postgres)
	if err != nil {
		return err
	}
	if err := setStreaming(false); err != nil {
		return err
	}
	listed, err := c.startingPeaks(ctx, b.postgres)
	if err != nil {
		return err
	}
	for i, name := range []string{"redirector", "controller", "REST API"} {
		b.report(figure{
			name: "Peak RSS of a start without streaming lists, 100000 links, " + name, unit: "MiB",
			ours: listed[i : i+1], baseline: streamed[i : i+1], against: "with them",
		})
	}
	return setStreaming(true)
}

// startingPeaks starts a redirector, a controller and a REST API, and returns their peak memory in that order.
func (c *cluster) startingPeaks(ctx context.Context, database string) (peaks []float64, err error) {
	defer c.stopAll()
	redirector, controller, err := c.runAsShipped(ctx, database)
	address, addressErr := local.FreeAddress()
	if err := errors.Join(err, addressErr); err != nil {
		return nil, err
	}
	api, err := c.run(ctx, nil, local.APIAccount, "api", "--bind-address", address, "--drain-period", "0s")
	if err != nil {
		return nil, err
	}
	for _, p := range []*local.Process{redirector.process, controller, api} {
		peak, err := peakMiB(p.PID())
		if err != nil {
			return nil, err
		}
		peaks = append(peaks, peak)
	}
	return peaks, nil
}
