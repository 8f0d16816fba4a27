package watch

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// Usage is how much a program keeps in memory.
type Usage struct {
	// KeptBytes may not exceed LimitBytes while any large link is in memory. LimitBytes is 0 if there is no limit.
	KeptBytes, LimitBytes int
	// TooLarge counts the links that are evicted.
	TooLarge int
}

// Usage returns how much is kept now.
func (k *Keeper[L, C]) Usage() Usage {
	k.budget.mu.RLock()
	defer k.budget.mu.RUnlock()
	usage := Usage{KeptBytes: k.budget.total, LimitBytes: k.budget.limit}
	for _, e := range k.links.entries {
		if e.whole == nil {
			usage.TooLarge++
		}
	}
	return usage
}

// RegisterUsage registers the metrics that show a Usage.
func RegisterUsage(registry prometheus.Registerer, usage func() Usage) {
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_kept_bytes", Help: "Estimated memory of the links, claims, domains and namespaces that this process keeps.",
	}, func() float64 { return float64(usage().KeptBytes) })
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_kept_bytes_limit", Help: "The value of shortlink_kept_bytes above which large links are evicted, or 0 without GOMEMLIMIT.",
	}, func() float64 { return float64(usage().LimitBytes) })
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_links_too_large", Help: "Large links that this process has evicted for lack of memory.",
	}, func() float64 { return float64(usage().TooLarge) })
}

// logInterval is the least time between two log lines about the evicted links of one namespace.
const logInterval = 10 * time.Second

// evictionLog logs how many links of each namespace are evicted, when that number changes.
type evictionLog[L any] struct {
	links  *largeLinks[L]
	logged map[string]evictions // by namespace
}

type evictions struct {
	count   int
	example string
	logged  time.Time
}

func newEvictionLog[L any](links *largeLinks[L]) *evictionLog[L] {
	return &evictionLog[L]{links: links, logged: map[string]evictions{}}
}

func (l *evictionLog[L]) write(ctx context.Context) {
	current, logger := l.count(), klog.FromContext(ctx)
	heaviest := sync.OnceValues(l.heaviestNamespace)
	for namespace, now := range current {
		if last := l.logged[namespace]; now.count != last.count && time.Since(last.logged) >= logInterval {
			name, bytes := heaviest()
			logger.Error(nil, "Large links are evicted for lack of memory: shorten or delete links in the heaviest namespace, or raise the memory limit",
				"namespace", namespace, "links", now.count, "example", now.example,
				"heaviestNamespace", name, "heaviestBytes", bytes, "limitBytes", l.links.budget.limit)
			now.logged = time.Now()
			l.logged[namespace] = now
		}
	}
	for namespace, last := range l.logged {
		if current[namespace].count == 0 && time.Since(last.logged) >= logInterval {
			logger.Info("No link of this namespace is evicted any more", "namespace", namespace)
			delete(l.logged, namespace)
		}
	}
}

// heaviestNamespace returns the namespace whose links take the most memory. That need not be one that has lost
// links, since a namespace can fill the budget with ordinary ones.
func (l *evictionLog[L]) heaviestNamespace() (name string, bytes int) {
	byNamespace := map[string]int{}
	l.links.budget.mu.RLock()
	store := l.links.store
	for namespace, s := range l.links.budget.shares {
		byNamespace[namespace] = s.bytes
	}
	l.links.budget.mu.RUnlock()
	for _, stored := range store.List() {
		id, _ := cache.ObjectToName(stored) // cannot fail, since the store has made a key of it
		byNamespace[id.Namespace] += l.links.size(stored.(*L))
	}
	for namespace, n := range byNamespace {
		if n > bytes {
			name, bytes = namespace, n
		}
	}
	return name, bytes
}

func (l *evictionLog[L]) count() map[string]evictions {
	l.links.budget.mu.RLock()
	defer l.links.budget.mu.RUnlock()
	current := map[string]evictions{}
	for _, e := range l.links.entries {
		if e.whole == nil {
			current[e.namespace] = evictions{count: current[e.namespace].count + 1, example: e.name}
		}
	}
	return current
}
