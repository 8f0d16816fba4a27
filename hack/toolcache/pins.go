package toolcache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The environment variables that choose where the control plane comes from.
const (
	// assetsVariable names a folder of binaries that the user already has. Nothing is installed there.
	assetsVariable = "KUBEBUILDER_ASSETS"
	// methodVariable is "download", the default, or "source" to use only a build from source.
	methodVariable = "SHORTLINK_CONTROLPLANE"
	// indexVariable is the URL of the index of envtest releases, for downloading from a mirror.
	indexVariable = "SHORTLINK_ENVTEST_INDEX"
)

// ControlPlane describes etcd, kube-apiserver and kubectl. It uses a copy that is already in the
// cache, whether built or downloaded. Otherwise Install downloads one, and builds one if that fails.
func ControlPlane(checkout string) (*Tool, error) {
	tool := &Tool{programs: []program{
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
		return nil, err
	}
	etcd, err := pinnedVersion(tool.module, "go.etcd.io/etcd/server/v3")
	if err != nil {
		return nil, err
	}
	tool.title = fmt.Sprintf("a Kubernetes %s control plane", kubernetes)
	tool.ldflags = versionStamp(kubernetes)
	if tool.Dir, err = cacheDir("kubernetes-" + kubernetes + "-etcd-" + etcd); err != nil {
		return nil, err
	}

	switch method := os.Getenv(methodVariable); method {
	case "source":
		return tool, nil
	case "", "download":
		return tool, tool.allowDownload(checkout)
	default:
		return nil, fmt.Errorf("%s is %q: set it to download or source", methodVariable, method)
	}
}

// allowDownload lets the control plane come from setup-envtest, and points Dir at an earlier download
// if the cache has one and no source build.
func (t *Tool) allowDownload(checkout string) error {
	const module = "sigs.k8s.io/controller-runtime/tools/setup-envtest"
	setupEnvtest, err := goTool(checkout, "setup-envtest", module, module)
	if err != nil {
		return err
	}
	dir, err := cacheDir("envtest-v" + envtestVersion)
	if err != nil {
		return err
	}
	t.download = &envtestDownload{
		dir: dir, index: os.Getenv(indexVariable), setupEnvtest: setupEnvtest,
		idleTimeout: downloadIdleTimeout, totalTimeout: downloadTotalTimeout,
	}
	if len(t.Missing()) > 0 && len(t.missingFrom(dir)) == 0 {
		t.Dir = dir
	}
	return nil
}

// Linter describes golangci-lint.
func Linter(checkout string) (*Tool, error) {
	const module = "github.com/golangci/golangci-lint/v2"
	return goTool(checkout, "golangci-lint", module, module+"/cmd/golangci-lint")
}

// Actionlint describes actionlint, which checks GitHub workflows.
func Actionlint(checkout string) (*Tool, error) {
	const module = "github.com/rhysd/actionlint"
	return goTool(checkout, "actionlint", module, module+"/cmd/actionlint")
}

// goTool describes one program, built from the package pkg at the version of module that hack/tools/NAME/go.mod pins.
func goTool(checkout, name, module, pkg string) (*Tool, error) {
	tool := &Tool{module: filepath.Join(checkout, "hack", "tools", name), programs: []program{{name, pkg}}}
	version, err := pinnedVersion(tool.module, module)
	if err != nil {
		return nil, err
	}
	tool.title = name + " " + version
	// The Go version is part of the name because golangci-lint cannot read code compiled by a newer Go than its own.
	tool.Dir, err = cacheDir(name + "-" + version + "-" + strings.Fields(runtime.Version())[0])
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

// pinnedVersion returns the version of a dependency that the go.mod in moduleDir requires.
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
	major, afterMajor, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(afterMajor, ".")
	const stamp = "-X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s -X %[1]s.gitCommit= "
	return fmt.Sprintf(stamp, "k8s.io/component-base/version", version, major, minor) +
		fmt.Sprintf(stamp, "k8s.io/client-go/pkg/version", version, major, minor)
}
