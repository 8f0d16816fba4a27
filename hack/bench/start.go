package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

func (c *cluster) runInformers(ctx context.Context) (*local.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p, err := c.Run(ctx, local.Program{Name: informersCommand, Binary: self, Account: local.RedirectorAccount, Args: []string{informersCommand}})
	if err != nil {
		return nil, err
	}
	c.running = append(c.running, p)
	return p, p.WaitReady(ctx)
}

// start compares the time that a redirector takes to become ready with that of bare informers, and
// with that of a redirector that has a snapshot and no API server.
func (b *bench) start(ctx context.Context) error {
	c, err := b.cluster(ctx, largeSize)
	if err != nil {
		return err
	}
	withSnapshot := []string{"--snapshot-file", filepath.Join(b.dir, "snapshot")}
	if err := b.snapshotCost(ctx, c, withSnapshot); err != nil {
		return err
	}
	offline, err := b.withoutAPIServer()
	if err != nil {
		return err
	}
	timed := func(start func() error) func() (float64, error) {
		return func() (float64, error) {
			defer c.stopAll()
			started := time.Now()
			err := start()
			return time.Since(started).Seconds(), err
		}
	}
	values, err := takeTurns(b.rounds,
		timed(func() error { _, err := c.runRedirector(ctx, nil); return err }),
		timed(func() error { _, err := c.runInformers(ctx); return err }),
		timed(func() error { _, err := c.runRedirector(ctx, offline, withSnapshot...); return err }))
	if err != nil {
		return err
	}
	b.report(figure{name: "Start to ready, 100000 links", unit: "s", ours: values[0], baseline: values[1], against: "bare informers"})
	b.report(figure{name: "Start to ready from a snapshot, no API server", unit: "s", ours: values[2], baseline: values[0], against: "no snapshot"})
	return nil
}

// withoutAPIServer returns a wrapper command that points a program at a port on which nothing listens.
func (b *bench) withoutAPIServer() ([]string, error) {
	address, err := local.FreeAddress()
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(b.dir, "offline.kubeconfig")
	return []string{"sh", "-c", `exec "$@" --kubeconfig "$0"`, kubeconfig}, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"offline": {Server: "https://" + address}},
		Contexts: map[string]*clientcmdapi.Context{"offline": {Cluster: "offline"}}, CurrentContext: "offline",
	}, kubeconfig)
}

// snapshotCost starts a redirector without a snapshot and measures its saves. It then starts one with that
// snapshot, which holds two indexes until it changes over, and compares their peak memory.
func (b *bench) snapshotCost(ctx context.Context, c *cluster, withSnapshot []string) error {
	defer c.stopAll()
	env, err := c.shippedEnvironment("redirector")
	if err != nil {
		return err
	}
	first, err := c.runRedirector(ctx, env, withSnapshot...)
	if err != nil {
		return err
	}
	if err := errors.Join(awaitSaves(ctx, first, 1), awaitIdle(ctx, first.pid)); err != nil {
		return err
	}
	var seconds, cpu []float64
	for round := range b.rounds {
		started := time.Now()
		took, err := cpuDuring(func() error {
			// A change to a domain is saved at once.
			change := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"extraHosts": ["round-%d.example.test"]}}`, round))
			return errors.Join(c.admin.Patch(ctx, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, change), awaitSaves(ctx, first, round+2))
		}, first.pid)
		if err != nil {
			return err
		}
		seconds, cpu = append(seconds, time.Since(started).Seconds()), append(cpu, took[0].Seconds())
		if err := awaitIdle(ctx, first.pid); err != nil {
			return err
		}
	}
	plainPeak, err := peakMiB(first.pid)
	if err != nil {
		return err
	}
	c.stopAll()
	file, err := os.Stat(withSnapshot[1])
	if err != nil {
		return err
	}

	started := time.Now()
	second, err := c.runRedirector(ctx, env, withSnapshot...)
	if err != nil {
		return err
	}
	ready := time.Since(started).Seconds()
	if err := awaitSaves(ctx, second, 1); err != nil { // It saves only after it has changed over.
		return err
	}
	peak, err := peakMiB(second.pid)
	if err != nil {
		return err
	}
	after, err := second.process.Metric(ctx, "go_gc_heap_live_bytes")
	if err != nil {
		return err
	}
	b.report(figure{name: "Snapshot of 100000 links", unit: "MiB", ours: []float64{float64(file.Size()) / (1 << 20)}})
	b.report(figure{name: "From a domain's change to its snapshot", unit: "s", ours: seconds})
	b.report(figure{name: "CPU for one snapshot", unit: "s", ours: cpu})
	b.report(figure{name: "Start to ready from a snapshot, while listing", unit: "s", ours: []float64{ready}})
	b.report(figure{name: "Peak RSS through the change-over", unit: "MiB", ours: []float64{peak}, baseline: []float64{plainPeak}, against: "no snapshot"})
	b.report(figure{name: "Live heap after the change-over", unit: "MiB", ours: []float64{after / (1 << 20)}})
	return nil
}

// awaitSaves polls more often than until does, because the wait is measured.
func awaitSaves(ctx context.Context, redirector server, count int) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Minute, false, func(ctx context.Context) (bool, error) {
		saves, err := redirector.process.Metric(ctx, `shortlink_snapshot_saves_total{result="saved"}`)
		return saves >= float64(count), err
	})
}
