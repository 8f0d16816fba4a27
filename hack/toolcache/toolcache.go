// Package toolcache builds the programs that are pinned under hack/tools and keeps them in the
// user's cache folder, by version, so that every checkout shares one copy.
//
// A tool's folder is complete or absent: it is built under another name and then renamed, so an
// interrupted build leaves nothing that looks usable, and of two concurrent builds one wins.
//
// The package imports only the standard library, so that it runs at once on a cold machine.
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

// Tool is a set of programs built from one module under hack/tools.
type Tool struct {
	// Dir holds the programs once they are installed.
	Dir string

	title    string
	coldTime string
	module   string
	ldflags  string
	programs []program
}

type program struct{ name, pkg string }

// Missing returns the names of the tool's programs that are not in Dir.
func (t Tool) Missing() []string {
	var missing []string
	for _, p := range t.programs {
		if _, err := os.Stat(filepath.Join(t.Dir, p.name)); err != nil {
			missing = append(missing, p.name)
		}
	}
	return missing
}

// Install builds the tool unless it is there already, and tells progress what it is doing.
func (t Tool) Install(ctx context.Context, progress io.Writer) error {
	missing := t.Missing()
	if len(missing) == 0 {
		return nil
	}
	if t.module == "" {
		return t.Check()
	}
	if err := os.MkdirAll(filepath.Dir(t.Dir), 0o750); err != nil {
		return fmt.Errorf("create the cache folder: %w", err)
	}
	staging, err := os.MkdirTemp(filepath.Dir(t.Dir), filepath.Base(t.Dir)+".partial-")
	if err != nil {
		return fmt.Errorf("create a build folder in the cache: %w", err)
	}
	defer os.RemoveAll(staging)

	fmt.Fprintf(progress, "Building %s from source, into %s.\n", t.title, t.Dir)
	fmt.Fprintf(progress, "This happens once and takes %s. If interrupted, it resumes next time.\n", t.coldTime)
	for i, p := range t.programs {
		fmt.Fprintf(progress, "  [%d/%d] %s\n", i+1, len(t.programs), p.name)
		if err := t.build(ctx, p, staging, progress); err != nil {
			return err
		}
	}
	if err := os.Rename(staging, t.Dir); err != nil && len(t.Missing()) > 0 {
		return fmt.Errorf("install %s: %w: delete %s and try again", t.title, err, t.Dir)
	}
	return nil
}

// Check returns an error that says how to get the tool, if it is not installed.
func (t Tool) Check() error {
	missing := strings.Join(t.Missing(), ", ")
	switch {
	case missing == "":
		return nil
	case t.module == "":
		return fmt.Errorf("%s is %s, which lacks %s: point it at a folder of envtest binaries, or unset it and run `make controlplane`",
			assetsVariable, t.Dir, missing)
	default:
		return fmt.Errorf("%s not found in %s: run `make %s`, which takes %s, once",
			missing, t.Dir, filepath.Base(t.module), t.coldTime)
	}
}

func (t Tool) build(ctx context.Context, p program, dir string, progress io.Writer) error {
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
	return nil
}

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache folder: %w: set HOME or XDG_CACHE_HOME", err)
	}
	return filepath.Join(cache, "shortlink", name+"-"+runtime.GOOS+"-"+runtime.GOARCH), nil
}
