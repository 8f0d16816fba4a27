// Package snapshot_test restarts redirectors that have a snapshot file and cannot read the cluster.
//
// Each redirector reaches the API server through a proxy that a spec can break. The API server itself
// stays up, so that the spec can change links which the redirector cannot see.
package snapshot_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const (
	serving     = "shortlink_snapshot_serving"
	saves       = `shortlink_snapshot_saves_total{result="saved"}`
	failedSaves = `shortlink_snapshot_saves_total{result="failed"}`
)

var cluster *harness.Cluster

func TestSnapshot(t *testing.T) { harness.RunSuite(t, "Snapshot") }

var _ = BeforeSuite(func(ctx context.Context) {
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
})

// fault answers a request in the API server's place, and reports whether it did.
type fault func(http.ResponseWriter, *http.Request) bool

func healthy(http.ResponseWriter, *http.Request) bool { return false }

func hang(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return true
}

func failWith(status int) fault {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, http.StatusText(status), status)
		return true
	}
}

// only applies a fault to one resource.
func only(resource string, f fault) fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return filepath.Base(r.URL.Path) == resource && f(w, r)
	}
}

// pod is what outlasts a redirector's container: its snapshot file, and its way to the API server.
type pod struct {
	file    string
	program string
	address string
	proxy   http.Handler
	server  *http.Server
	fault   atomic.Pointer[fault]
}

func newPod(ctx context.Context) *pod {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	p := &pod{file: filepath.Join(GinkgoT().TempDir(), "snapshot"), program: filepath.Join(dir, "shortlink")}

	account, err := cluster.KubeconfigFor(ctx, local.RedirectorAccount)
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.BuildConfigFromFlags("", account)
	Expect(err).NotTo(HaveOccurred())
	upstream, err := url.Parse(config.Host)
	Expect(err).NotTo(HaveOccurred())
	transport, err := rest.TransportFor(config)
	Expect(err).NotTo(HaveOccurred())
	p.proxy = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, Transport: transport, FlushInterval: -1}
	p.address, err = local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())

	// The harness passes a kubeconfig of its own. This script adds the proxy's after it, and the last one counts.
	kubeconfig := filepath.Join(dir, "kubeconfig")
	Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: "http://" + p.address}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, kubeconfig)).To(Succeed())
	script := fmt.Sprintf("#!/bin/sh\nexec %q \"$@\" --kubeconfig %q\n", cluster.Binary(), kubeconfig)
	Expect(os.WriteFile(p.program, []byte(script), 0o700)).To(Succeed())

	p.connect(healthy)
	DeferCleanup(p.disconnect)
	return p
}

// connect lets requests through, apart from those that f answers.
func (p *pod) connect(f fault) {
	GinkgoHelper()
	p.fault.Store(&f)
	if p.server != nil {
		return
	}
	listener, err := net.Listen("tcp", p.address)
	Expect(err).NotTo(HaveOccurred())
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !(*p.fault.Load())(w, r) {
			p.proxy.ServeHTTP(w, r)
		}
	})}
	p.server = server
	go func() { _ = server.Serve(listener) }()
}

// disconnect ends all requests, and refuses new connections.
func (p *pod) disconnect() {
	GinkgoHelper()
	if p.server != nil {
		Expect(p.server.Close()).To(Succeed())
		p.server = nil
	}
}

// start starts a redirector, and returns as soon as its port takes connections.
func (p *pod) start(ctx context.Context) *harness.Redirector {
	GinkgoHelper()
	address, err := local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	process := cluster.RunBinary(ctx, p.program, local.RedirectorAccount, "redirector", "--bind-address", address, "--drain-period", "0s",
		"--snapshot-file", p.file, "--trusted-proxies", "127.0.0.1", "--country-header", "X-Country")
	Eventually(func() error {
		select {
		case <-process.Exited():
			return StopTrying("the redirector has ended: " + process.LogTail())
		default:
		}
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}).Should(Succeed())
	return &harness.Redirector{Process: process, Visitor: harness.Visitor{Address: address}}
}

// startAndSave starts a redirector, and waits until it has read the cluster and saved it.
func (p *pod) startAndSave(ctx context.Context) *harness.Redirector {
	GinkgoHelper()
	r := p.start(ctx)
	Eventually(metric(ctx, r, saves)).Should(BeNumerically(">=", 1))
	return r
}

func metric(ctx context.Context, r *harness.Redirector, series string) func() (float64, error) {
	return func() (float64, error) { return r.Metric(ctx, series) }
}
