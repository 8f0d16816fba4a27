//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// attempt runs a program at the root of the checkout, against the suite's cluster. It returns
// standard output, and an error that holds standard error.
func attempt(ctx context.Context, input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, rolloutTimeout+time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// Remove the variables that could point helm, kubectl or make at another cluster.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_KUBE") || strings.HasPrefix(variable, "KUBE") || strings.HasPrefix(variable, "MAKE")
	})
	env = append(env, "KUBECONFIG="+kubeconfig)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = checkout, env, strings.NewReader(input), &stderr
	cmd.WaitDelay = 5 * time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, stderr.String())
	}
	return string(out), err
}

// pipe runs a program that must succeed, with input on its standard input, and returns its standard output.
func pipe(ctx context.Context, input, program string, args ...string) string {
	GinkgoHelper()
	out, err := attempt(ctx, input, program, args...)
	Expect(err).NotTo(HaveOccurred(), out)
	return out
}

func kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return pipe(ctx, "", "kubectl", args...)
}

func helm(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return pipe(ctx, "", cmp.Or(os.Getenv("HELM"), "helm"), append(args, "--namespace", system)...)
}

func runMake(ctx context.Context, args ...string) {
	GinkgoHelper()
	pipe(ctx, "", "make", args...)
}
