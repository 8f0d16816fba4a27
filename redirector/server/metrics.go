package server

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/redirector/index"
)

// outcome is how a request was answered. It is the only label of the request metrics, so nothing
// that a visitor sends can add a time series.
type outcome int

const (
	redirected outcome = iota
	fallback
	root
	pageShown
	notFound
	unknownHost
	refused
	scheduled
	expired
	disabled
	gone
	blocked
	tooLarge
	badRequest
	shed
	unavailable
	failed
)

var outcomeNames = [...]string{
	redirected:  "redirected",
	fallback:    "fallback",
	root:        "root",
	pageShown:   "page",
	notFound:    "not_found",
	unknownHost: "unknown_host",
	refused:     "refused",
	scheduled:   "scheduled",
	expired:     "expired",
	disabled:    "disabled",
	gone:        "gone",
	blocked:     "blocked",
	tooLarge:    "too_large",
	badRequest:  "bad_request",
	shed:        "shed",
	unavailable: "unavailable",
	failed:      "error",
}

type metrics struct {
	requests [len(outcomeNames)]prometheus.Counter
	duration prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, size func() index.Size) *metrics {
	with := promauto.With(registry)
	m := &metrics{duration: with.NewHistogram(prometheus.HistogramOpts{
		Name:    "shortlink_redirect_duration_seconds",
		Help:    "Time from a request's arrival to its redirect being ready to send.",
		Buckets: prometheus.ExponentialBuckets(1e-6, 4, 10),
	})}
	requests := with.NewCounterVec(prometheus.CounterOpts{
		Name: "shortlink_requests_total", Help: "Requests to the redirector, by outcome.",
	}, []string{"outcome"})
	for result, name := range outcomeNames {
		m.requests[result] = requests.WithLabelValues(name)
	}
	for resource, count := range map[string]func(index.Size) int{
		"shortlinks":  func(s index.Size) int { return s.Links },
		"codeclaims":  func(s index.Size) int { return s.Claims },
		"linkdomains": func(s index.Size) int { return s.Domains },
		"linkblocks":  func(s index.Size) int { return s.Blocks },
	} {
		with.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "shortlink_index_objects", Help: "Objects in the redirector's index.",
			ConstLabels: prometheus.Labels{"resource": resource},
		}, func() float64 { return float64(count(size())) })
	}
	return m
}

func countShedConnections(registry prometheus.Registerer, closed, refused func() uint32) {
	for how, count := range map[string]func() uint32{"closed": closed, "refused": refused} {
		promauto.With(registry).NewCounterFunc(prometheus.CounterOpts{
			Name: "shortlink_connections_shed_total", Help: "Connections that were closed to make room, or refused for lack of it.",
			ConstLabels: prometheus.Labels{"how": how},
		}, func() float64 { return float64(count()) })
	}
}

func (m *metrics) observe(result outcome, took time.Duration) {
	m.requests[result].Inc()
	if result == redirected {
		m.duration.Observe(took.Seconds())
	}
}
