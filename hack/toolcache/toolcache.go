// Package toolcache installs the development tools that are pinned under hack/tools. It keeps them
// in the user's cache folder, by version, so that every checkout shares one copy.
//
// A tool's folder is either complete or absent, because it is filled under a temporary name and then
// renamed. An interrupted install therefore leaves nothing that looks usable, and two installs may
// run at the same time: the first to finish provides the folder.
//
// The package imports only the standard library, so it compiles in seconds on a new machine.
package toolcache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Tool is a set of programs that one module under hack/tools pins.
type Tool struct {
	// Dir holds the programs once they are installed. Install may change it.
	Dir string

	title string
	// module is the folder of the go.mod to build from. It is empty if the user supplies the programs.
	module   string
	ldflags  string
	programs []program
	// download, if set, is tried before the programs are built from source.
	download *envtestDownload
}

type program struct{ name, pkg string }

// Missing returns the names of the tool's programs that are not in Dir.
func (t *Tool) Missing() []string { return t.missingFrom(t.Dir) }

func (t *Tool) missingFrom(dir string) []string {
	var missing []string
	for _, p := range t.programs {
		if _, err := os.Stat(filepath.Join(dir, p.name)); err != nil {
			missing = append(missing, p.name)
		}
	}
	return missing
}

// Install downloads or builds the tool unless it is installed already, and reports its steps to progress.
func (t *Tool) Install(ctx context.Context, progress io.Writer) error {
	if len(t.Missing()) == 0 {
		return nil
	}
	if t.module == "" {
		return t.Check()
	}
	if t.download != nil {
		fmt.Fprintf(progress, "Downloading a Kubernetes v%s control plane with setup-envtest, into %s.\n", envtestVersion, t.download.dir)
		err := t.installInto(t.download.dir, func(staging string) (string, error) { return t.download.fetch(ctx, staging) })
		if err == nil || ctx.Err() != nil {
			return err
		}
		fmt.Fprintf(progress, "The download failed, so the control plane will be built from source: %s\n", strings.Join(strings.Fields(err.Error()), " "))
	}
	fmt.Fprintf(progress, "Building %s from source, into %s.\n", t.title, t.Dir)
	fmt.Fprintln(progress, "This happens only once. If it is interrupted, the next run resumes it.")
	return t.installInto(t.Dir, func(staging string) (string, error) { return staging, t.build(ctx, staging, progress) })
}

// installInto gives fill a temporary folder to work in. fill returns the folder that then holds the
// programs, which is renamed to dir.
func (t *Tool) installInto(dir string, fill func(staging string) (string, error)) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return fmt.Errorf("create the cache folder: %w", err)
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+".partial-")
	if err != nil {
		return fmt.Errorf("create a temporary folder in the cache: %w", err)
	}
	defer os.RemoveAll(staging)

	filled, err := fill(staging)
	if err != nil {
		return err
	}
	if missing := t.missingFrom(filled); len(missing) > 0 {
		return fmt.Errorf("the result lacks %s", strings.Join(missing, ", "))
	}
	// The rename also fails if a concurrent install finished first, which is fine.
	if err := os.Rename(filled, dir); err != nil && len(t.missingFrom(dir)) > 0 {
		return fmt.Errorf("install %s: %w: delete %s and try again", t.title, err, dir)
	}
	t.Dir = dir
	return nil
}

// Check returns an error that says how to get the tool, if it is not installed.
func (t *Tool) Check() error {
	missing := strings.Join(t.Missing(), ", ")
	switch {
	case missing == "":
		return nil
	case t.module == "":
		return fmt.Errorf("%s is %s, which lacks %s: point it at a folder of envtest binaries, or unset it and run `make controlplane`",
			assetsVariable, t.Dir, missing)
	default:
		return fmt.Errorf("%s not found in %s: run `make %s`", missing, t.Dir, filepath.Base(t.module))
	}
}

func (t *Tool) build(ctx context.Context, dir string, progress io.Writer) error {
	for i, p := range t.programs {
		fmt.Fprintf(progress, "  [%d/%d] %s\n", i+1, len(t.programs), p.name)
		cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags", "-s -w "+t.ldflags,
			"-o", filepath.Join(dir, p.name), p.pkg)
		cmd.Dir = t.module
		// Without cgo no C compiler is needed, and the build cache is shared with the project's own builds.
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		cmd.Stdout, cmd.Stderr = progress, progress
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		cmd.WaitDelay = 10 * time.Second
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("build %s in %s: %w", p.name, t.module, errors.Join(ctx.Err(), err))
		}
	}
	return nil
}

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache folder: %w: set HOME or XDG_CACHE_HOME", err)
	}
	return filepath.Join(cache, "shortlink", name+"-"+runtime.GOOS+"-"+runtime.GOARCH), nil
}
