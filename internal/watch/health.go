package watch

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Health holds the metrics that show whether each watch is working. They are needed because an informer
// that has lost the API server goes on answering from its cache without any error.
type Health struct {
	healthy *prometheus.GaugeVec
	rewinds *prometheus.CounterVec
}

// NewHealth registers the metrics.
func NewHealth(registry prometheus.Registerer) *Health {
	with := promauto.With(registry)
	return &Health{
		healthy: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "shortlink_watch_healthy",
			Help: "1 while this resource has been read in full and is being watched, and 0 while its cache may be stale.",
		}, []string{"resource"}),
		rewinds: with.NewCounterVec(prometheus.CounterOpts{
			Name: "shortlink_watch_rewinds_total",
			Help: "Times that the cluster was found to have lost changes to this resource, as after a restore of etcd.",
		}, []string{"resource"}),
	}
}
