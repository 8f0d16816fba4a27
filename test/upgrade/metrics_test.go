package upgrade_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// recordedMetrics lists each server's metrics, with their types and labels, as entries such as
// `redirector: COUNTER shortlink_requests_total has outcome="gone"`.
type recordedMetrics map[string]bool

// recordMetrics scrapes a replica. Call it after a stage, since some series appear only with their first use.
func recordMetrics(r *replica) recordedMetrics {
	recorded := recordedMetrics{}
	for server, process := range r.processes() {
		response, err := direct.Get("http://" + process.MetricsAddress + "/metrics")
		Expect(err).NotTo(HaveOccurred())
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(response.Body)
		Expect(response.Body.Close()).To(Succeed())
		Expect(err).NotTo(HaveOccurred())

		for name, family := range families {
			if !strings.HasPrefix(name, "shortlink_") {
				continue
			}
			metric := fmt.Sprintf("%s: %s %s", server, family.GetType(), name)
			recorded[metric] = true
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					recorded[fmt.Sprintf("%s has %s=%q", metric, label.GetName(), label.GetValue())] = true
				}
			}
		}
	}
	Expect(recorded).To(HaveKey(`redirector: COUNTER shortlink_requests_total has outcome="gone"`))
	return recorded
}

func (recorded recordedMetrics) check(r *replica) {
	now := recordMetrics(r)
	var missing []string
	for entry := range recorded {
		if !now[entry] {
			missing = append(missing, entry)
		}
	}
	Expect(missing).To(BeEmpty(), "the metrics that %s lacks", r.version.name)
}
