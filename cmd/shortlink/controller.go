package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/shortlink-operator/shortlink/controllers"
	"github.com/shortlink-operator/shortlink/internal/serve"
)

func controllerCommand() *cobra.Command {
	var shared serve.Flags
	var options controllers.Options
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Give links their codes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Stride < 1 || options.Stride > 1000 {
				return fmt.Errorf("--stride is %d: write 1 to 1000", options.Stride)
			}
			if d := options.LeaseDuration; d < 2*time.Second || d > time.Hour || d%time.Second != 0 {
				return fmt.Errorf("--lease-duration is %s: write whole seconds, from 2s to 1h", d)
			}
			process, err := shared.Start("controller")
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			options.Registry = process.Registry()
			replica, err := controllers.New(ctx, process.Config, options)
			if err != nil {
				return err
			}
			return process.Run(ctx, replica.Ready, func() error { return replica.Run(ctx) })
		},
	}
	flags := cmd.Flags()
	shared.AddTo(flags)
	flags.StringVar(&options.Namespace, "namespace", "shortlink-system", "namespace of the Leases, the counters and the key")
	flags.IntVar(&options.Stride, "stride", 16, "step between one replica's numbers, and so the most replicas that work at once: 1 to 1000")
	flags.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second, "how long the links of a replica that died wait for another")
	return cmd
}
