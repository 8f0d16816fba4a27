package claims

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Metrics counts the claims that are created or taken over, and the candidates that collide.
type Metrics struct {
	grants     *prometheus.CounterVec
	takeOvers  prometheus.Counter
	collisions prometheus.Counter
}

// NewMetrics registers the metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	m := &Metrics{
		grants: with.NewCounterVec(prometheus.CounterOpts{
			Name: "shortlink_grants_total", Help: "Claims created, by origin.",
		}, []string{"origin"}),
		takeOvers: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_takeovers_total", Help: "Claims moved to another link of their namespace.",
		}),
		collisions: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_collisions_total", Help: "Candidates for a generated code that were taken.",
		}),
	}
	for _, origin := range []v1.Origin{v1.OriginGenerated, v1.OriginDeclared, v1.OriginReserved} {
		m.grants.WithLabelValues(string(origin))
	}
	return m
}
