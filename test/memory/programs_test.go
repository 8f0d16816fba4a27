package memory_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// program is a running server with a memory limit.
type program struct {
	*harness.Process
	limits
	// Visitor sends requests to a redirector or to the REST API.
	harness.Visitor
}

// programs is one of each server.
type programs struct{ controller, redirector, api *program }

func (p programs) all() []*program { return []*program{p.controller, p.redirector, p.api} }

// startPrograms starts the servers, and waits until they are ready.
func startPrograms(ctx context.Context, cluster *harness.Cluster, redirectorFlags ...string) programs {
	GinkgoHelper()
	p := programs{
		controller: start(ctx, cluster, local.ControllerAccount, "controller", "--namespace", local.Namespace),
		redirector: start(ctx, cluster, local.RedirectorAccount, "redirector", redirectorFlags...),
		api:        start(ctx, cluster, local.APIAccount, "api", "--rate-limit", "10000"),
	}
	for _, started := range p.all() {
		Eventually(func(g Gomega) {
			Expect(started.Exited()).NotTo(BeClosed(), "%s has ended", started.Name)
			g.Expect(started.Ready(ctx)).To(BeTrue())
		}).Should(Succeed())
	}
	return p
}

func start(ctx context.Context, cluster *harness.Cluster, account, name string, flags ...string) *program {
	GinkgoHelper()
	p := &program{limits: limitsOf(name)}
	var err error
	if name != "controller" {
		p.Address, err = local.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		flags = append(flags, "--bind-address", p.Address, "--drain-period", "0s")
	}
	script := "#!/bin/sh -e\n"
	if parent := os.Getenv("SHORTLINK_TEST_CGROUP"); parent != "" {
		group, err := os.MkdirTemp(parent, "shortlink-"+name)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(os.Remove, group)
		Expect(os.WriteFile(filepath.Join(group, "memory.limit_in_bytes"), fmt.Append(nil, p.containerBytes), 0)).To(Succeed())
		script += fmt.Sprintf("echo $$ >%q\n", filepath.Join(group, "cgroup.procs"))
	}
	script += fmt.Sprintf("GOMEMLIMIT=%d exec %q \"$@\"\n", p.goBytes, cluster.Binary())
	wrapper := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(wrapper, []byte(script), 0o700)).To(Succeed())
	p.Process = cluster.RunBinary(ctx, wrapper, account, name, flags...)
	return p
}

func (p *program) metric(ctx context.Context, series string) float64 {
	GinkgoHelper()
	value, err := p.Metric(ctx, series)
	Expect(err).NotTo(HaveOccurred())
	return value
}

// liveHeap asks for the metrics until their garbage has caused two collections, since only a collection
// measures the live heap.
func (p *program) liveHeap(ctx context.Context) float64 {
	GinkgoHelper()
	const cycles = "go_gc_cycles_total_gc_cycles_total"
	for first := p.metric(ctx, cycles); p.metric(ctx, cycles) < first+2; {
		Expect(ctx.Err()).NotTo(HaveOccurred())
	}
	return p.metric(ctx, "go_gc_heap_live_bytes")
}

// peakBytes returns the peak resident memory, or 0 on a system other than Linux.
func (p *program) peakBytes() int64 {
	GinkgoHelper()
	Expect(p.Exited()).NotTo(BeClosed(), "%s has ended", p.Name)
	if runtime.GOOS != "linux" {
		return 0
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	Expect(err).NotTo(HaveOccurred())
	var kibibytes int64
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	Expect(fmt.Sscan(line, &kibibytes)).To(Equal(1))
	return kibibytes << 10
}

func (p programs) expectWithinLimits() {
	GinkgoHelper()
	for _, running := range p.all() {
		Expect(running.peakBytes()).To(BeNumerically("<", running.containerBytes), "the peak memory of %s", running.Name)
	}
}

// reportPeaks is expectWithinLimits with a line of output for each program.
func (p programs) reportPeaks() {
	GinkgoHelper()
	for _, running := range p.all() {
		GinkgoWriter.Printf("%s peaked at %d of %d MiB\n", running.Name, running.peakBytes()/mebibyte, running.containerBytes/mebibyte)
	}
	p.expectWithinLimits()
}

// expand returns the status with which the REST API answers a lookup of a short URL.
func (p programs) expand(shortURL string) (int, error) {
	answer, err := p.api.Visit("http://" + p.api.Address + "/urlshortener/v1/url?shortUrl=" + url.QueryEscape(shortURL))
	return answer.Status, err
}

// expectServed waits until both the redirector and the REST API serve a short URL.
func (p programs) expectServed(shortURL string) {
	GinkgoHelper()
	Eventually(p.redirector.Visiting(shortURL)).Should(harness.RedirectTo(page))
	Eventually(p.expand).WithArguments(shortURL).Should(Equal(http.StatusOK))
}
