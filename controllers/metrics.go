package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/shard"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// stalledReasons are the refusals that last until someone edits a link or its domain, or releases a claim.
var stalledReasons = []string{
	v1.ReasonCodeTaken, v1.ReasonCodeRequired, v1.ReasonCodeLimitReached, v1.ReasonInvalidCode,
	v1.ReasonInvalidTarget, v1.ReasonTargetNotAllowed, v1.ReasonNamespaceNotAllowed, v1.ReasonTooLarge, v1.ReasonBlocked,
}

// registerMetrics registers the metrics for shards and links. Each replica counts all links, not only
// those of its own shard.
func registerMetrics(ctx context.Context, registry prometheus.Registerer, informers cache.Informers, shards *shard.Membership) error {
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_shard", Help: "The shard that this replica holds, or -1 while it stands by.",
	}, func() float64 { return float64(shards.Own()) })
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_shards_live", Help: "Shards that have a replica, as this replica sees it.",
	}, func() float64 { return float64(shards.Live()) })

	links := with.NewGaugeVec(prometheus.GaugeOpts{
		Name: "shortlink_links",
		Help: "Links in the cluster: ready, pending (not yet reconciled), waiting (for their domain or the object that they follow) or stalled.",
	}, []string{"state"})
	stalled := with.NewGaugeVec(prometheus.GaugeOpts{
		Name: "shortlink_stalled_links", Help: "Links in the cluster that stay refused until someone acts, by reason.",
	}, []string{"reason"})
	for _, state := range []string{"ready", "pending", "waiting", "stalled"} {
		links.WithLabelValues(state)
	}
	for _, reason := range stalledReasons {
		stalled.WithLabelValues(reason)
	}

	count := func(link *v1.ShortLink, delta float64) {
		if link == nil {
			return
		}
		state := "waiting"
		switch ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady); {
		case ready == nil, link.Status.ObservedGeneration != link.Generation:
			state = "pending"
		case ready.Reason == v1.ReasonGranted:
			state = "ready"
		case isStalled(ready.Reason):
			state = "stalled"
			stalled.WithLabelValues(ready.Reason).Add(delta)
		}
		links.WithLabelValues(state).Add(delta)
	}
	informer, err := informers.GetInformer(ctx, &v1.ShortLink{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(watch.Handler(func(before, after *v1.ShortLink) {
		count(after, +1)
		count(before, -1)
	}))
	return err
}
