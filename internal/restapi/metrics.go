package restapi

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics are the request metrics. No label takes its value from a request, so callers cannot add
// time series.
type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	return &metrics{
		requests: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "shortlink_api_requests_total",
			Help: "Requests to the REST API, by operation and HTTP status.",
		}, []string{"operation", "status"}),
		durations: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "shortlink_api_request_duration_seconds",
			Help: "Time taken to answer a request to the REST API, any wait for a controller included.",
		}, []string{"operation"}),
	}
}

func (m *metrics) observe(op operation, status int, took time.Duration) {
	m.requests.WithLabelValues(string(op), strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(string(op)).Observe(took.Seconds())
}
