// Package memory_test checks that one namespace cannot exhaust the memory of the three programs.
//
// By default the programs get a small GOMEMLIMIT, and few links are needed to fill it. Set
// SHORTLINK_TEST_FULL_SIZE to use the shipped limits instead, and SHORTLINK_TEST_CGROUP to have the kernel
// enforce them. That names a folder of the cgroup v1 memory controller in which the suite may make groups.
package memory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const mebibyte = 1 << 20

var fullSize = os.Getenv("SHORTLINK_TEST_FULL_SIZE") != ""

func TestMemory(t *testing.T) { harness.RunSuite(t, "Memory") }

var _ = BeforeSuite(func() { SetDefaultEventuallyTimeout(sized(time.Minute, 10*time.Minute)) })

// sized picks the value for the size of this run.
func sized[T any](small, full T) T {
	if fullSize {
		return full
	}
	return small
}

// limits are a program's GOMEMLIMIT, and the memory limit of its container.
type limits struct{ goBytes, containerBytes int64 }

func limitsOf(program string) limits {
	GinkgoHelper()
	if !fullSize {
		return limits{goBytes: 40 * mebibyte, containerBytes: 110 * mebibyte} // The program's code takes up to 50 MiB.
	}
	file := "workloads/" + program + ".yaml"
	if program == "api" {
		file = "components/api/deployment.yaml"
	}
	manifest, err := os.ReadFile(filepath.Join(harness.Checkout(), "config", file))
	Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	Expect(yaml.Unmarshal(manifest, &deployment)).To(Succeed())
	container := deployment.Spec.Template.Spec.Containers[0]
	shipped := limits{containerBytes: container.Resources.Limits.Memory().Value()}
	for _, variable := range container.Env {
		if variable.Name == "GOMEMLIMIT" {
			shipped.goBytes = new(resource.MustParse(strings.TrimSuffix(variable.Value, "B"))).Value()
		}
	}
	Expect(shipped.goBytes).To(BeNumerically(">", 0), "the GOMEMLIMIT in %s", file)
	return shipped
}

// largest gives a link 16 rules whose targets fill the 64 KiB that are allowed, with characters that grow
// threefold when they are escaped. At full size each rule also has 8 query parameters of the longest kind.
func largest(spec *v1.ShortLinkSpec) {
	for i := range 16 {
		rule := v1.Rule{Target: fmt.Sprintf("https://example.com/%02d/%s", i, strings.Repeat("😀", 1015))}
		for j := range sized(1, 8) {
			rule.When.QueryParams = append(rule.When.QueryParams, v1.QueryParam{
				Name: fmt.Sprint(j, strings.Repeat("😀", 127)), Value: new(strings.Repeat("😀", 256)),
			})
		}
		spec.Rules = append(spec.Rules, rule)
	}
}
