package toolcache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const assetsVariable = "KUBEBUILDER_ASSETS"

// ControlPlane is etcd, kube-apiserver and kubectl. KUBEBUILDER_ASSETS, if set, names their folder
// instead, and nothing is ever built there.
func ControlPlane(checkout string) (Tool, error) {
	tool := Tool{programs: []program{
		{"etcd", "go.etcd.io/etcd/server/v3"},
		{"kube-apiserver", "k8s.io/kubernetes/cmd/kube-apiserver"},
		{"kubectl", "k8s.io/kubernetes/cmd/kubectl"},
	}}
	if assets := os.Getenv(assetsVariable); assets != "" {
		var err error
		tool.Dir, err = filepath.Abs(assets)
		return tool, err
	}

	tool.module = filepath.Join(checkout, "hack", "tools", "controlplane")
	kubernetes, err := pinnedVersion(tool.module, "k8s.io/kubernetes")
	if err != nil {
		return Tool{}, err
	}
	etcd, err := pinnedVersion(tool.module, "go.etcd.io/etcd/server/v3")
	if err != nil {
		return Tool{}, err
	}
	tool.title = fmt.Sprintf("a Kubernetes %s control plane", kubernetes)
	tool.coldTime = "about 10 minutes on 2 cores"
	tool.ldflags = versionStamp(kubernetes)
	tool.Dir, err = cacheDir("kubernetes-" + kubernetes + "-etcd-" + etcd)
	return tool, err
}

// Linter is golangci-lint.
func Linter(checkout string) (Tool, error) {
	const module = "github.com/golangci/golangci-lint/v2"
	tool := Tool{
		module:   filepath.Join(checkout, "hack", "tools", "golangci-lint"),
		coldTime: "about 3 minutes on 2 cores",
		programs: []program{{"golangci-lint", module + "/cmd/golangci-lint"}},
	}
	version, err := pinnedVersion(tool.module, module)
	if err != nil {
		return Tool{}, err
	}
	tool.title = "golangci-lint " + version
	// The linter cannot read code compiled by a newer Go than the one that built it.
	tool.Dir, err = cacheDir("golangci-lint-" + version + "-" + strings.Fields(runtime.Version())[0])
	return tool, err
}

// Checkout returns the root of the repository that holds the working directory.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the working directory: %w", err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools", "controlplane", "go.mod")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is outside the shortlink repository: run this from a checkout")
		}
		dir = parent
	}
}

func pinnedVersion(moduleDir, dependency string) (string, error) {
	path := filepath.Join(moduleDir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the pinned version of %s: %w", dependency, err)
	}
	for line := range strings.Lines(string(content)) {
		fields := strings.Fields(strings.TrimPrefix(line, "require "))
		if len(fields) >= 2 && fields[0] == dependency && strings.HasPrefix(fields[1], "v") {
			return fields[1], nil
		}
	}
	return "", fmt.Errorf("%s does not require %s: restore the file", path, dependency)
}

// versionStamp returns the linker flags that Kubernetes' own build passes. Without them the
// programs call themselves v0.0.0-master, which `kubectl version` cannot parse.
func versionStamp(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	const stamp = "-X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s -X %[1]s.gitCommit= "
	return fmt.Sprintf(stamp, "k8s.io/component-base/version", version, major, minor) +
		fmt.Sprintf(stamp, "k8s.io/client-go/pkg/version", version, major, minor)
}
