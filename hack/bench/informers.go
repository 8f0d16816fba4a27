package main

import (
	"context"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/serve"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// informersCommand is the subcommand that runs this program as a set of bare informers. That process
// is the baseline for the redirector's startup time and memory.
const informersCommand = "informers"

// runInformers runs a server that becomes ready once plain informers hold every link, claim and domain.
func runInformers(ctx context.Context, args []string) error {
	var shared serve.Flags
	flags := pflag.NewFlagSet(informersCommand, pflag.ContinueOnError)
	shared.AddTo(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	process, err := shared.Start(informersCommand)
	if err != nil {
		return err
	}
	process.Registry().MustRegister(collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)))
	client, err := watch.NewRESTClient(process.Config, v1.GroupVersion, v1.AddToScheme)
	if err != nil {
		return err
	}
	follow := func(resource string, object runtime.Object) cache.SharedInformer {
		informer := cache.NewSharedInformer(cache.NewListWatchFromClient(client, resource, "", fields.Everything()), object, 0)
		go informer.RunWithContext(ctx)
		return informer
	}
	links, claims, domains := follow("shortlinks", &v1.ShortLink{}), follow("codeclaims", &v1.CodeClaim{}), follow("linkdomains", &v1.LinkDomain{})
	ready := func() bool { return links.HasSynced() && claims.HasSynced() && domains.HasSynced() }
	return process.Run(ctx, ready, func() error { <-ctx.Done(); return nil })
}
