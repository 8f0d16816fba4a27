// Package agreement_test checks that the redirector, the REST API and `kubectl shortlink expand`
// give the same answer about any URL. They share their rules, in internal/resolve, but each feeds
// those rules from a store of its own.
//
// The objects and URLs are random and seeded. SHORTLINK_SEED chooses another seed than 1.
package agreement_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const worlds, urlsPerWorld = 30, 40

var cluster *harness.Cluster

func TestAgreement(t *testing.T) { harness.RunSuite(t, "Agreement") }

var _ = BeforeSuite(func() { cluster = harness.Start() })

var _ = It("gives one answer in the redirector, the REST API and expand", func(ctx context.Context) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SHORTLINK_SEED"), "1"), 10, 64)
	Expect(err).NotTo(HaveOccurred())
	createNamespaces(ctx)
	all := make([]world, worlds)
	for i := range all {
		all[i] = createWorld(ctx, rand.New(rand.NewPCG(seed, uint64(i))))
	}

	By("starting the servers afterwards, so that they have read every object when they are ready")
	redirector := cluster.StartRedirector(ctx)
	api, err := local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Run(ctx, local.APIAccount, "api", "--bind-address", api, "--drain-period", "0s", "--rate-limit", "10000").WaitReady(ctx)).To(Succeed())

	seen := map[string]int{}
	for _, w := range all {
		for range urlsPerWorld {
			shortURL := w.url()
			found := expand(ctx, shortURL)
			seen[found.State]++
			seen[found.Page]++
			about := fmt.Sprintf("seed %d, %s, which expand calls %+v", seed, shortURL, found)

			visit, err := redirector.Visit(shortURL)
			Expect(err).NotTo(HaveOccurred())
			if strings.Contains(visit.Body, "No info pages here") {
				Expect(found.Page+found.Location).To(BeEmpty(), about)
			} else {
				Expect(answer{visit.Status, visit.Location}).To(Equal(found.visit()), about)
			}

			// The API expands only a whole code, and none of its pages or subpaths.
			want := apiAnswer{}
			if found.isForWholePath(w, shortURL) {
				want = found.api()
			}
			Expect(askAPI(api, shortURL)).To(Equal(want), about)
		}
	}
	AddReportEntry("answers", seen)
	for _, kind := range []string{"Redirecting", "Scheduled", "Expired", "Disabled", "NotServed", "Retired", "Dropped", "Moved", "Deleted", "Reserved", "Unknown", "Blocked", "QR", "Info"} {
		Expect(seen).To(HaveKey(kind), "the URLs must cover every kind of answer")
	}
})

// expansion is what expand prints.
type expansion struct {
	ShortURL, Code, State, Page, Location string
	StatusCode                            int
}

func expand(ctx context.Context, shortURL string) (found expansion) {
	GinkgoHelper()
	var out bytes.Buffer
	command := plugin.NewCommand(genericiooptions.IOStreams{Out: &out, ErrOut: io.Discard})
	command.SetArgs([]string{"expand", shortURL, "-o", "json", "--kubeconfig", cluster.Kubeconfig})
	err := command.ExecuteContext(ctx) // It also fails for a URL that leads nowhere.
	Expect(json.Unmarshal(out.Bytes(), &found)).To(Succeed(), "expand %s: %v", shortURL, err)
	return found
}

func (e expansion) hasEnded() bool {
	return slices.Contains([]string{"Expired", "Disabled", "Retired", "Dropped", "Moved", "Deleted", "Blocked"}, e.State)
}

// isForWholePath reports whether the code that expand found is all of the URL's path.
func (e expansion) isForWholePath(w world, shortURL string) bool {
	path := route.TrimPasted(target.Unescape(strings.TrimPrefix(shortURL, w.domain.Spec.URL+"/")))
	return code.Same(path, e.Code, v1.MatchIgnoreCase)
}

// answer is what a visitor gets.
type answer struct {
	Status   int
	Location string
}

// visit returns what a visitor must get, according to expand.
func (e expansion) visit() answer {
	switch {
	case e.Page != "":
		return answer{Status: http.StatusOK}
	case e.Location != "":
		return answer{e.StatusCode, e.Location}
	case e.hasEnded():
		return answer{Status: http.StatusGone}
	}
	return answer{Status: http.StatusNotFound}
}

// apiAnswer is what the REST API tells a caller without a key. It is empty for a 404.
type apiAnswer struct{ Status, LongURL string }

// api returns what the REST API must answer, according to expand.
func (e expansion) api() apiAnswer {
	switch {
	case e.State == "Redirecting":
		return apiAnswer{"OK", e.Location}
	case e.hasEnded():
		return apiAnswer{Status: "REMOVED"}
	}
	return apiAnswer{}
}

func askAPI(address, shortURL string) (found apiAnswer) {
	GinkgoHelper()
	response, err := harness.Visitor{Address: address}.Visit("http://api/urlshortener/v1/url?shortUrl=" + url.QueryEscape(shortURL))
	Expect(err).NotTo(HaveOccurred())
	Expect(response.Status).To(BeElementOf(http.StatusOK, http.StatusNotFound), response.Body)
	Expect(json.Unmarshal([]byte(response.Body), &found)).To(Succeed())
	return found
}
