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

// logEndpoints notes when the cluster announces each change to the redirector's endpoints. Beside the
// times of failed requests, that tells whether the cluster, the proxy or the redirector was at fault.
func logEndpoints(ctx context.Context) (stop func()) {
	GinkgoHelper()
	watcher, err := client.NewWithWatch(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	// Version 0, since waiting for the most recent one times out on an older etcd.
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
	holds := func(condition *bool) bool { return condition != nil && *condition }
	var states []string
	for _, endpoint := range slice.Endpoints {
		state := "unready"
		if holds(endpoint.Conditions.Serving) {
			state = "serving"
		}
		if holds(endpoint.Conditions.Terminating) {
			state += ",terminating"
		}
		states = append(states, fmt.Sprint(endpoint.Addresses[0], "=", state))
	}
	return states
}
