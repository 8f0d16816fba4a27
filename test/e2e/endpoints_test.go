//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// logEndpoints logs the time of each change to the redirector's endpoints. Compared with the times of
// failed requests, that shows whether the cluster, the proxy or the redirector was at fault.
func logEndpoints(ctx context.Context) (stop func()) {
	GinkgoHelper()
	watcher, err := client.NewWithWatch(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	// Watch from resource version 0, because a watch from the most recent version times out with an older etcd.
	changes, err := watcher.Watch(ctx, &discoveryv1.EndpointSliceList{}, client.InNamespace(system),
		client.MatchingLabels{discoveryv1.LabelServiceName: "shortlink-redirector"}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	Expect(err).NotTo(HaveOccurred())
	logging, stopLogging := context.WithCancel(ctx)
	go func() {
		for change := range changes.ResultChan() {
			if slice, ok := change.Object.(*discoveryv1.EndpointSlice); ok {
				GinkgoWriter.Println(time.Now().Format(time.StampMilli), "endpoints:", describeEndpoints(slice))
			} else if logging.Err() == nil {
				GinkgoWriter.Println("the watch of the endpoints ended:", change.Object)
			}
		}
	}()
	return func() {
		stopLogging()
		changes.Stop()
	}
}

func describeEndpoints(slice *discoveryv1.EndpointSlice) []string {
	isTrue := func(condition *bool) bool { return condition != nil && *condition }
	var states []string
	for _, endpoint := range slice.Endpoints {
		state := "unready"
		if isTrue(endpoint.Conditions.Serving) {
			state = "serving"
		}
		if isTrue(endpoint.Conditions.Terminating) {
			state += ",terminating"
		}
		states = append(states, fmt.Sprint(endpoint.Addresses[0], "=", state))
	}
	return states
}
