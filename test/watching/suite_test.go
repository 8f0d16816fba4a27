// Package watching_test checks how the three programs read the cluster: from a server that has no streaming
// lists, and after etcd has been restored. Its specs restart the API server, so they cannot share one with
// another suite.
package watching_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestWatching(t *testing.T) { harness.RunSuite(t, "Watching") }

// noticeWithin is how soon a program must have read everything again.
const noticeWithin = 2 * time.Minute

var (
	cluster   *harness.Cluster
	resources = []string{"shortlinks", "codeclaims", "linkdomains", "namespaces"}
)

var _ = BeforeSuite(func() { cluster = harness.Start() })

var _ = Describe("the programs", Ordered, ContinueOnFailure, func() {
	Describe("after etcd is restored from a snapshot", restoreSpecs)
	// This spec comes last, because the large namespaces that it creates cannot be deleted.
	It("never hold a whole list from a server that has no streaming lists", listWithoutStreaming)
})

// restAPI is a running REST API, and a key that may read links.
type restAPI struct {
	*harness.Process
	address, key string
}

func startAPI(ctx context.Context, namespace string) restAPI {
	GinkgoHelper()
	address, err := local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	key, err := cluster.KeyFor(ctx, namespace, "reader", "shortlink-view")
	Expect(err).NotTo(HaveOccurred())
	process := cluster.Run(ctx, local.APIAccount, "api", "--bind-address", address, "--drain-period", "0s", "--rate-limit", "10000")
	Expect(process.WaitReady(ctx)).To(Succeed())
	return restAPI{process, address, key}
}

// expand returns the target of a short URL, or "" if the API knows none.
func (a restAPI) expand(shortURL string) (string, error) {
	query := url.Values{"shortUrl": {shortURL}, "key": {a.key}}
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + a.address + "/urlshortener/v1/url?" + query.Encode())
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ LongURL string }
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		return "", fmt.Errorf("the API answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.LongURL, err
}

func rewinds(ctx context.Context, p *harness.Process, resource string) (float64, error) {
	return p.Metric(ctx, fmt.Sprintf("shortlink_watch_rewinds_total{resource=%q}", resource))
}

// awaitHealth waits until shortlink_watch_healthy has a value for every resource of the processes.
func awaitHealth(ctx context.Context, value float64, processes ...*harness.Process) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		for _, p := range processes {
			for _, resource := range resources {
				g.Expect(p.Metric(ctx, fmt.Sprintf("shortlink_watch_healthy{resource=%q}", resource))).To(Equal(value), "%s of %s", resource, p.Name)
			}
		}
	}).WithTimeout(noticeWithin).WithPolling(250 * time.Millisecond).Should(Succeed())
}

// duringOutage stops the API server, calls change, and starts the server again. It returns once the
// processes say that their watches work.
func duringOutage(ctx context.Context, processes []*harness.Process, change func()) {
	GinkgoHelper()
	Expect(cluster.StopAPIServer()).To(Succeed())
	awaitHealth(ctx, 0, processes...)
	change()
	Expect(cluster.StartAPIServer()).To(Succeed())
	awaitHealth(ctx, 1, processes...)
}
