package watch

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Health is a metric that shows whether each watch is working. It is needed because an informer that has
// lost the API server goes on answering from its cache without any error.
type Health struct{ healthy *prometheus.GaugeVec }

// NewHealth registers the metric.
func NewHealth(registry prometheus.Registerer) *Health {
	return &Health{healthy: promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "shortlink_watch_healthy",
		Help: "1 if the last attempt to watch this resource succeeded, and 0 while its cache may be going stale.",
	}, []string{"resource"})}
}

// Observe wraps source so that its lists and watches update the metric for resource.
func (h *Health) Observe(resource string, source cache.ListerWatcherWithContext) *cache.ListWatch {
	healthy := h.healthy.WithLabelValues(resource)
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			healthy.Set(0)
			return source.ListWithContext(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			healthy.Set(0)
			watcher, err := source.WatchWithContext(ctx, options)
			if err == nil {
				healthy.Set(1)
			}
			return watcher, err
		},
	}
}
