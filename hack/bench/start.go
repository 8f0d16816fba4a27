package main

import (
	"context"
	"os"
	"time"

	"github.com/shortlink-operator/shortlink/hack/local"
)

func (c *cluster) runInformers(ctx context.Context) (*local.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p, err := c.Run(ctx, local.Program{Name: informersCommand, Binary: self, Account: local.RedirectorAccount, Args: []string{informersCommand}})
	if err != nil {
		return nil, err
	}
	c.running = append(c.running, p)
	return p, p.WaitReady(ctx)
}

// start compares the time that a redirector takes to become ready with that of bare informers.
func (b *bench) start(ctx context.Context) error {
	c, err := b.cluster(ctx, largeSize)
	if err != nil {
		return err
	}
	timed := func(start func() error) func() (float64, error) {
		return func() (float64, error) {
			defer c.stopAll()
			started := time.Now()
			err := start()
			return time.Since(started).Seconds(), err
		}
	}
	values, err := takeTurns(b.rounds,
		timed(func() error { _, err := c.runRedirector(ctx, nil); return err }),
		timed(func() error { _, err := c.runInformers(ctx); return err }))
	if err != nil {
		return err
	}
	b.report(figure{name: "Start to ready, 100000 links", unit: "s", ours: values[0], baseline: values[1], against: "bare informers"})
	return nil
}
