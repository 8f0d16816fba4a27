package fairqueue

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Depth is controller-runtime's metric workqueue_depth. Its default queue labels that with the priority 0
// or -100, and client-go's leaves the label empty. Dashboards may select by it, so a Queue sets it too.
type Depth struct{ vector *prometheus.GaugeVec }

// FindDepth returns the metric. controller-runtime does not export it, but Prometheus returns the existing
// collector to whoever registers an identical one.
func FindDepth() (Depth, error) {
	vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Subsystem: metrics.WorkQueueSubsystem, Name: metrics.DepthKey, Help: "Current depth of workqueue by workqueue and priority",
	}, []string{"name", "controller", "priority"})
	err := metrics.Registry.Register(vector)
	if registered, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		return Depth{registered.ExistingCollector.(*prometheus.GaugeVec)}, nil
	} else if err != nil {
		return Depth{}, fmt.Errorf("workqueue_depth differs from controller-runtime's: copy its help and labels (%w)", err)
	}
	return Depth{vector}, nil
}

func (d Depth) gauges(queue string) [priorities]prometheus.Gauge {
	return [priorities]prometheus.Gauge{
		high: d.vector.WithLabelValues(queue, queue, "0"),
		low:  d.vector.WithLabelValues(queue, queue, strconv.Itoa(handler.LowPriority)),
	}
}

// dropTotal removes the series that client-go's queue has added, with which a sum would count every request
// twice.
func (d Depth) dropTotal(queue string) { d.vector.DeleteLabelValues(queue, queue, "") }
