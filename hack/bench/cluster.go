package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
)

// cluster is a control plane with the default domain.
type cluster struct {
	*local.ControlPlane
	binary  string
	entries []entry
	// admin is an administrator's client, which creates links as a user would. bare is the baseline
	// client, which uses the controller's service account.
	admin, bare client.WithWatch
	running     []*local.Process
}

func (b *bench) emptyCluster(ctx context.Context) (*cluster, error) {
	plane, err := local.Start(local.Options{})
	if err != nil {
		return nil, err
	}
	c := &cluster{ControlPlane: plane, binary: b.binary}
	if err := c.prepare(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// cluster returns a cluster with size links that already have their codes. It is created on first use and kept for the whole run.
func (b *bench) cluster(ctx context.Context, size int) (*cluster, error) {
	if c := b.clusters[size]; c != nil {
		return c, nil
	}
	progress("  storing %d links", size)
	c, err := b.emptyCluster(ctx)
	if err != nil {
		return nil, err
	}
	b.clusters[size], c.entries = c, catalog(size)
	records, err := c.records(ctx, true)
	if err != nil {
		return nil, err
	}
	return c, c.withAPIServerStopped(ctx, func() error { return c.store(ctx, records, inBulk) })
}

func (c *cluster) prepare(ctx context.Context) error {
	kubeconfig, err := c.KubeconfigFor(ctx, local.ControllerAccount)
	if err != nil {
		return err
	}
	cfg, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	if c.bare, err = newClient(cfg); err != nil {
		return err
	}
	if c.admin, err = newClient(c.Config); err != nil {
		return err
	}
	for i := range teams {
		if err := c.admin.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team(i)}}); err != nil {
			return err
		}
	}
	return c.admin.Create(ctx, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1.LinkDomainSpec{URL: "https://" + host}})
}

func newClient(cfg *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	return client.NewWithWatch(cfg, client.Options{Scheme: scheme})
}

// withAPIServerStopped stops the API server, calls change, starts the server again, and waits until its watch caches are filled.
func (c *cluster) withAPIServerStopped(ctx context.Context, change func() error) error {
	if err := errors.Join(c.StopAPIServer(), change(), c.StartAPIServer()); err != nil {
		return err
	}
	return until(ctx, "the API server's caches are full", func() (bool, error) {
		for _, list := range []client.ObjectList{&v1.ShortLinkList{}, &v1.CodeClaimList{}} {
			// The API server refuses a watch until its cache for that kind is filled.
			watcher, err := c.admin.Watch(ctx, list, client.MatchingFields{"metadata.name": "none"})
			if err != nil {
				return false, nil //nolint:nilerr // the cache is not filled yet, so keep polling
			}
			watcher.Stop()
		}
		return true, nil
	})
}

// run starts a shortlink subcommand and waits until it is ready. prefix is a wrapper command, such as
// taskset, and may be empty. stopAll stops the process.
func (c *cluster) run(ctx context.Context, prefix []string, account string, args ...string) (*local.Process, error) {
	command := slices.Concat(prefix, []string{c.binary}, args)
	p, err := c.Run(ctx, local.Program{Name: fmt.Sprint(args[0], "-", len(c.running)), Account: account, Binary: command[0], Args: command[1:]})
	if err != nil {
		return nil, err
	}
	c.running = append(c.running, p)
	return p, p.WaitReady(ctx)
}

// runRedirector starts a redirector on a free port.
func (c *cluster) runRedirector(ctx context.Context, prefix []string, flags ...string) (server, error) {
	address, err := local.FreeAddress()
	if err != nil {
		return server{}, err
	}
	p, err := c.run(ctx, prefix, local.RedirectorAccount, append([]string{"redirector", "--bind-address", address, "--drain-period", "0s",
		"--trusted-proxies", "127.0.0.1", "--country-header", "X-Country"}, flags...)...)
	if err != nil {
		return server{}, err
	}
	return server{address: address, pid: p.PID(), process: p}, nil
}

// runControllers starts controllers, and waits until each holds a shard and has reconciled its links.
func (c *cluster) runControllers(ctx context.Context, prefix []string, replicas int) ([]*local.Process, error) {
	var processes []*local.Process
	for range replicas {
		p, err := c.run(ctx, prefix, local.ControllerAccount, "controller")
		if err != nil {
			return nil, err
		}
		processes = append(processes, p)
	}
	for _, p := range processes {
		if err := errors.Join(p.WaitForShard(ctx, replicas), awaitIdle(ctx, p.PID())); err != nil {
			return nil, err
		}
	}
	return processes, nil
}

func (c *cluster) stopAll() {
	for _, p := range c.running {
		if err := p.Stop(); err != nil {
			progress("  %v", err)
		}
	}
	c.running = nil
}

// Stop ends the programs and the control plane.
func (c *cluster) Stop() error {
	c.stopAll()
	return c.ControlPlane.Stop()
}

// until polls done for up to ten minutes. what describes the awaited state, for the error.
func until(ctx context.Context, what string, done func() (bool, error)) error {
	err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 10*time.Minute, true, func(context.Context) (bool, error) { return done() })
	if err != nil {
		return fmt.Errorf("waiting until %s: %w", what, err)
	}
	return nil
}
