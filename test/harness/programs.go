package harness

import (
	"context"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// Process is a running program. Unless the spec kills it, it must exit cleanly in the end.
type Process struct {
	*local.Process
	killed bool
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	p.killed = true
	p.Process.Kill()
}

// Log returns all that the process has logged.
func (p *Process) Log() string {
	GinkgoHelper()
	content, err := os.ReadFile(p.LogPath)
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// Run starts a subcommand under a shipped service account, and does not wait for it to be ready.
func (c *Cluster) Run(ctx context.Context, account, subcommand string, flags ...string) *Process {
	GinkgoHelper()
	return c.RunBinary(ctx, c.binary, account, subcommand, flags...)
}

// Binary returns the path of the program under test.
func (c *Cluster) Binary() string { return c.binary }

// RunBinary is Run for another build of the program, such as that of a release.
func (c *Cluster) RunBinary(ctx context.Context, binary, account, subcommand string, flags ...string) *Process {
	GinkgoHelper()
	process, err := c.ControlPlane.Run(ctx, local.Program{
		Name:    c.uniqueName(subcommand),
		Binary:  binary,
		Account: account,
		Args:    append([]string{subcommand}, flags...),
	})
	Expect(err).NotTo(HaveOccurred())
	p := &Process{Process: process}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("The log of %s ends:\n%s\n", p.Name, p.LogTail())
		}
		var err error
		if !p.killed {
			err = p.Stop()
		}
		if _, report, raced := strings.Cut(p.Log(), "WARNING: DATA RACE"); raced {
			Fail(p.Name + " has a data race:" + report)
		}
		Expect(err).NotTo(HaveOccurred())
	})
	return p
}

// StartControllers starts replicas, and waits until each is ready, holds a shard and knows of the others.
// For a replica that is meant to stand by, or to replace a killed one, use Run.
func (c *Cluster) StartControllers(ctx context.Context, replicas int, flags ...string) []*Process {
	GinkgoHelper()
	before, err := c.HeldShards(ctx)
	Expect(err).NotTo(HaveOccurred())
	if len(before) == 0 {
		// Runs after these replicas have ended: the Lease of a killed one would hold up the next spec.
		DeferCleanup(func(ctx context.Context) error {
			return c.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(local.Namespace))
		})
	}

	processes := make([]*Process, replicas)
	for i := range processes {
		processes[i] = c.Run(ctx, local.ControllerAccount, "controller", append([]string{"--namespace", local.Namespace}, flags...)...)
	}
	for _, process := range processes {
		Expect(process.WaitReady(ctx)).To(Succeed())
		Expect(process.WaitForShard(ctx, len(before)+replicas)).To(Succeed())
	}
	return processes
}

// Redirector is a running redirector.
type Redirector struct {
	*Process
	Visitor
}

// StartRedirector starts a redirector that stops without draining, unless flags say otherwise,
// and waits until it is ready.
func (c *Cluster) StartRedirector(ctx context.Context, flags ...string) *Redirector {
	GinkgoHelper()
	address, err := local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	flags = append([]string{"--bind-address", address, "--drain-period", "0s"}, flags...)
	process := c.Run(ctx, local.RedirectorAccount, "redirector", flags...)
	Expect(process.WaitReady(ctx)).To(Succeed())
	return &Redirector{Process: process, Visitor: Visitor{Address: address}}
}
