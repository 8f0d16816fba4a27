package upgrade_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// installation is a cluster with two replicas of each server, which share one statistics database.
type installation struct {
	*harness.Cluster
	database string
	replicas [2]*replica
	// apiKey may edit the links of the team's namespace.
	apiKey string
}

// replica is one controller, one redirector and one REST API, all of the same version.
type replica struct {
	version                     version
	controller, redirector, api *harness.Process
	visitor                     harness.Visitor
	apiAddress                  string
}

// install replaces the working tree's CRDs and roles, which the harness starts with, and starts both replicas.
func (s *installation) install(ctx context.Context, v version) {
	s.kubectl(ctx, "delete", "customresourcedefinitions", "--all")
	for name := range strings.FieldsSeq(s.kubectl(ctx, "get", "clusterroles,clusterrolebindings", "--output=name")) {
		if strings.Contains(name, "/shortlink-") {
			s.kubectl(ctx, "delete", name)
		}
	}
	s.kubectl(ctx, "delete", "roles,rolebindings", "--all", "--namespace", local.Namespace)
	s.applyCRDs(ctx, v)
	s.applyRBAC(ctx, v)
	for i := range s.replicas {
		s.replace(ctx, i, v)
	}
}

func (s *installation) applyCRDs(ctx context.Context, v version) {
	s.kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--kustomize", filepath.Join(v.source, "config", "crd"))
	s.kubectl(ctx, "wait", "--for=condition=Established", "customresourcedefinitions", "--all")
}

func (s *installation) applyRBAC(ctx context.Context, v version) {
	for _, dir := range []string{"config/rbac", "config/rbac/api"} {
		s.kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--kustomize", filepath.Join(v.source, dir))
	}
}

// replace stops a replica, if it runs, and starts the given version in its place. The new controller
// takes over the old one's shard, and so continues its counter.
func (s *installation) replace(ctx context.Context, i int, v version) {
	if old := s.replicas[i]; old != nil {
		for _, process := range old.processes() {
			Expect(process.Stop()).To(Succeed())
		}
	}
	r := &replica{version: v, visitor: harness.Visitor{Address: freeAddress()}, apiAddress: freeAddress()}
	r.controller = s.RunBinary(ctx, v.server, local.ControllerAccount, "controller")
	r.redirector = s.RunBinary(ctx, v.server, local.RedirectorAccount, "redirector",
		"--bind-address", r.visitor.Address, "--drain-period", "0s", "--stats-database", s.database, "--stats-flush-interval", "100ms",
		"--trusted-proxies", "127.0.0.1/32", "--country-header", countryHeader)
	r.api = s.RunBinary(ctx, v.server, local.APIAccount, "api",
		"--bind-address", r.apiAddress, "--drain-period", "0s", "--stats-database", s.database, "--rate-limit", "10000")
	for _, process := range r.processes() {
		Expect(process.WaitReady(ctx)).To(Succeed())
	}
	s.replicas[i] = r
	if s.replicas[1] == nil {
		return
	}
	for _, running := range s.replicas {
		Expect(running.controller.WaitForShard(ctx, len(s.replicas))).To(Succeed())
	}
}

func (r *replica) processes() map[string]*harness.Process {
	return map[string]*harness.Process{"controller": r.controller, "redirector": r.redirector, "api": r.api}
}

func freeAddress() string {
	address, err := local.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	return address
}

func (s *installation) kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return outputOf(s.Kubectl(ctx, args...))
}

// runPlugin runs a version's kubectl plugin as the administrator.
func (s *installation) runPlugin(ctx context.Context, v version, args ...string) string {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, v.plugin, args...)
	cmd.Env = append(os.Environ(), s.KubectlEnv()...)
	return outputOf(cmd)
}

func outputOf(cmd *exec.Cmd) string {
	GinkgoHelper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", cmd, &stderr)
	return string(output)
}
