// Package plugin_test runs the built kubectl plugin as its users do.
//
// All specs share one control plane, controller and redirector, and each has a domain and a namespace of its own.
package plugin_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var (
	cluster           *harness.Cluster
	redirector        *harness.Redirector
	program, database string

	// These are made anew for each spec.
	domain    *v1.LinkDomain
	namespace string
	admin     user
)

func TestPlugin(t *testing.T) { harness.RunSuite(t, "Plugin") }

var _ = BeforeSuite(func(ctx context.Context) {
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	dir := GinkgoT().TempDir()
	program, database = filepath.Join(dir, "kubectl-shortlink"), "sqlite:"+filepath.Join(dir, "clicks.db")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/kubectl-shortlink")
	build.Dir, build.Env = harness.Checkout(), append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "build the plugin: %s", output)

	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
	redirector = cluster.StartRedirector(ctx, "--stats-database", database, "--stats-flush-interval", "100ms")
})

var _ = BeforeEach(func(ctx context.Context) {
	domain, namespace = cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
	admin = user{kubeconfig: cluster.Kubeconfig}
})

type user struct{ kubeconfig string }

// member returns a user who may edit the links of the spec's namespace, and may read no claim or domain.
func member(ctx context.Context) user {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: local.Namespace, Name: namespace}})).To(Succeed())
	Expect(cluster.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "member"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "shortlink-edit"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: local.Namespace, Name: namespace}},
	})).To(Succeed())
	kubeconfig, err := cluster.KubeconfigFor(ctx, namespace)
	Expect(err).NotTo(HaveOccurred())
	Eventually(func() error {
		return cluster.Kubectl(ctx, "--kubeconfig", kubeconfig, "auth", "can-i", "list", "shortlinks", "-n", namespace).Run()
	}).Should(Succeed())
	return user{kubeconfig: kubeconfig}
}

func (u user) token() string {
	GinkgoHelper()
	config, err := clientcmd.BuildConfigFromFlags("", u.kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	Expect(config.BearerToken).NotTo(BeEmpty())
	return config.BearerToken
}

// command prepares a program to run as this user. Its environment has neither the developer's proxy
// settings nor their home directory.
func (u user) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = []string{"KUBECONFIG=" + u.kubeconfig, "HOME=" + filepath.Dir(program), "PATH=" + filepath.Dir(program)}
	return cmd
}

type outcome struct {
	Out, Err string
	Status   int
}

// run runs the plugin in the spec's namespace.
func (u user) run(ctx context.Context, args ...string) outcome {
	GinkgoHelper()
	return finish(u.command(ctx, program, append([]string{"-n", namespace}, args...)...))
}

func withInput(cmd *exec.Cmd, input string) *exec.Cmd {
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func finish(cmd *exec.Cmd) outcome {
	GinkgoHelper()
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	Expect(cmd.Run()).To(Or(Succeed(), BeAssignableToTypeOf(&exec.ExitError{})))
	return outcome{out.String(), errOut.String(), cmd.ProcessState.ExitCode()}
}

func (o outcome) decode(into any) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(o.Out), into)).To(Succeed(), "%+v", o)
}

func succeedWith(out types.GomegaMatcher) types.GomegaMatcher {
	return And(HaveField("Err", Not(ContainSubstring("error:"))), HaveField("Status", 0), HaveField("Out", out))
}

// failWith matches a run that exited with status 1, printed the message on standard error, and
// printed nothing on standard output.
func failWith(message string) types.GomegaMatcher {
	return And(HaveField("Err", ContainSubstring(message)), HaveField("Status", 1), HaveField("Out", ""))
}

// declare creates a link with the given code in the spec's namespace, and waits until it is Ready.
// Its target is https://example.com/NAME.
func declare(ctx context.Context, name, code string, options ...harness.LinkOption) *v1.ShortLink {
	GinkgoHelper()
	return cluster.CreateReady(ctx, harness.Link(domain, namespace, name, "https://example.com/"+name, append(options, harness.WithCode(code))...))
}

func short(path string) string { return domain.Spec.URL + "/" + path }

func disabled(spec *v1.ShortLinkSpec) { spec.Disabled = true }

func expired(spec *v1.ShortLinkSpec) { spec.ExpirationTime = new(metav1.NewTime(time.Unix(1e9, 0))) }
