package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/geoip"
	"github.com/shortlink-operator/shortlink/internal/serve"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

func redirectorCommand() *cobra.Command {
	var shared serve.Flags
	var options redirector.Options
	var database stats.Flags
	var address, geoIPFile string
	var proxies []string
	cmd := &cobra.Command{
		Use:   "redirector",
		Short: "Serve short URLs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.TrustedProxies, err = visitor.ParseProxies(proxies); err != nil {
				return fmt.Errorf("--trusted-proxies: %w", err)
			}
			if options.CountryHeader != "" && len(proxies) == 0 {
				return errors.New("--country-header counts only from trusted proxies: name them with --trusted-proxies")
			}
			if options.MaxConnections < 1 {
				return fmt.Errorf("--max-connections is %d: write 1 or more", options.MaxConnections)
			}
			if d := options.FlushInterval; d < 10*time.Millisecond || d > time.Hour {
				return fmt.Errorf("--stats-flush-interval is %s: write 10ms to 1h", d)
			}
			if options.Stats, err = database.Open(); err != nil {
				return err
			} else if options.Stats != nil {
				defer options.Stats.Close()
			}
			process, err := shared.Start("redirector")
			if err != nil {
				return err
			}
			options.Logger, options.Registry, options.Clock = process.Logger, process.Registry(), clock.RealClock{}
			if options.Stats != nil {
				options.Stats.Follow(options.Logger, options.Registry)
			}
			if geoIPFile != "" {
				options.GeoIP = geoip.New(geoIPFile, options.Logger, options.Registry)
			}
			server, err := redirector.New(process.Config, options)
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			go serve.PaceCollections(ctx)
			listener, err := serve.Listen(ctx, "bind-address", address)
			if err != nil {
				return err
			}
			return process.Run(ctx, server.Ready, func() error {
				if options.GeoIP != nil {
					options.GeoIP.Start(ctx)
				}
				return server.Run(ctx, listener)
			})
		},
	}
	flags := cmd.Flags()
	shared.AddTo(flags)
	database.AddTo(flags)
	flags.DurationVar(&options.FlushInterval, "stats-flush-interval", 10*time.Second, "how often clicks are written to the database")
	flags.StringVar(&address, "bind-address", ":8000", "`address` on which to serve short URLs")
	flags.StringSliceVar(&proxies, "trusted-proxies", nil, "`networks` of the proxies whose X-Forwarded-For and country headers are trusted, such as 10.0.0.0/8")
	flags.StringVar(&options.CountryHeader, "country-header", "", "`header` in which a trusted proxy gives the visitor's country, such as CF-IPCountry")
	flags.StringVar(&geoIPFile, "geoip-database", "", "MaxMind-format `file` that gives the visitor's country when no trusted header does; it is read again when it changes")
	flags.IntVar(&options.MaxConnections, "max-connections", 4096, "most connections to keep open; at the limit, an idle connection is closed to make room")
	flags.DurationVar(&options.DrainPeriod, "drain-period", 5*time.Second, "how long to keep answering requests after SIGTERM")
	flags.StringVar(&options.SnapshotFile, "snapshot-file", "", "`file` in which to save the links, so that they can be served after a restart while the API server is down")
	flags.BoolVar(&options.AccessLog, "access-log", false, "log every request, with the visitor's address and without the query")
	return cmd
}
