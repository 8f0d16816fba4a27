package toolcache

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// smallTool returns a tool with two tiny programs. second is the source code of the second one.
func smallTool(t *testing.T, second string) *Tool {
	t.Helper()
	module := t.TempDir()
	for name, content := range map[string]string{
		"go.mod":    "module example.com/small\n",
		"first.go":  "package main\nfunc main() {}\n",
		"second.go": second,
	} {
		if err := os.WriteFile(filepath.Join(module, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &Tool{
		Dir:      filepath.Join(t.TempDir(), "small-v1"),
		module:   module,
		programs: []program{{"first", "first.go"}, {"second", "second.go"}},
	}
}

// cached lists the cache folder that the tool is installed in.
func cached(t *testing.T, tool *Tool) []os.DirEntry {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(tool.Dir))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestConcurrentInstallsLeaveOneWorkingCopy(t *testing.T) {
	tool := smallTool(t, "package main\nfunc main() {}\n")
	results := make(chan error)
	for range 2 {
		own := *tool
		go func() { results <- own.Install(t.Context(), io.Discard) }()
	}
	if err := errors.Join(<-results, <-results); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command(filepath.Join(tool.Dir, "second")).Run(); err != nil {
		t.Errorf("the installed program does not run: %v", err)
	}
	if entries := cached(t, tool); len(entries) != 1 {
		t.Errorf("the cache holds %v, want only the tool", entries)
	}
}

func TestAnUnfinishedInstallLeavesNothing(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for name, ctx := range map[string]context.Context{"failed halfway": t.Context(), "interrupted": interrupted} {
		t.Run(name, func(t *testing.T) {
			tool := smallTool(t, "not Go")
			if err := tool.Install(ctx, io.Discard); err == nil {
				t.Error("Install succeeded")
			}
			if entries := cached(t, tool); len(entries) != 0 {
				t.Errorf("the cache holds %v, want nothing", entries)
			}
		})
	}
}

func TestAMissingControlPlaneSaysHowToGetOne(t *testing.T) {
	checkout, err := Checkout()
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct{ assets, want string }{
		"from an empty cache":           {"", "run `make controlplane`"},
		"from a wrong folder of assets": {t.TempDir(), "KUBEBUILDER_ASSETS is "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			t.Setenv("KUBEBUILDER_ASSETS", tc.assets)
			tool, err := ControlPlane(checkout)
			if err != nil {
				t.Fatal(err)
			}
			if err := tool.Check(); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("Check() = %v, want it to say %q", err, tc.want)
			}
		})
	}
}
