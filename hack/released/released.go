// Package released lists the releases that shortlink must stay compatible with, and builds them
// from Git history. The upgrade suite in test/upgrade and the comparisons in hack/compat both use it.
package released

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Commit is the full hash of a Git commit.
type Commit string

// Commits are the releases, oldest first. To guard a new release, add its commit here.
var Commits = []Commit{
	"460753e4fc37989429cba59b70289c51f647f7fb",
}

// Short returns the abbreviated hash, for messages.
func (c Commit) Short() string { return fmt.Sprintf("%.7s", string(c)) }

// ErrNoHistory means that a release's commit cannot be read from the checkout.
var ErrNoHistory = errors.New("the Git history is missing")

// MaySkip reports whether a check that got this error from Build may skip the release. It may if
// the history is missing, except in CI, where a skipped check would go unnoticed.
func MaySkip(err error) bool { return errors.Is(err, ErrNoHistory) && os.Getenv("CI") == "" }

// Tree is one version of shortlink: its source, and the programs built from it.
type Tree struct {
	// Source is the root of the source tree.
	Source string
	// Bin is the folder that holds the programs.
	Bin string
}

// Server returns the path of the shortlink program.
func (t Tree) Server() string { return filepath.Join(t.Bin, "shortlink") }

// Plugin returns the path of the kubectl plugin.
func (t Tree) Plugin() string { return filepath.Join(t.Bin, "kubectl-shortlink") }

// Compile builds the programs of Source into Bin.
func (t Tree) Compile(ctx context.Context) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", t.Bin+string(filepath.Separator), "./cmd/...")
	build.Dir, build.Env = t.Source, GoEnv()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs in %s: %w\n%s", t.Source, err, output)
	}
	return nil
}

// GoEnv returns the environment for running the go command in a Tree. It turns cgo off as the
// Makefile does, so that the two share a build cache.
func GoEnv() []string { return append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off") }

// Build returns a release from the user's cache folder. The first call for a commit extracts it
// from the checkout's history and compiles it.
func Build(ctx context.Context, checkout string, commit Commit) (Tree, error) {
	if _, err := git(ctx, checkout, "cat-file", "-e", string(commit)+"^{commit}"); err != nil {
		return Tree{}, fmt.Errorf("%w: release %s cannot be read in %s: use a Git clone instead of a source archive, "+
			"and run `git fetch --unshallow` in a shallow one (%w)", ErrNoHistory, commit.Short(), checkout, err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Tree{}, fmt.Errorf("find the cache folder: %w: set HOME or XDG_CACHE_HOME", err)
	}
	dir := filepath.Join(cache, "shortlink", fmt.Sprintf("release-%s-%s-%s", commit, runtime.GOOS, runtime.GOARCH))
	if !exists(dir) {
		if err := install(ctx, checkout, commit, dir); err != nil {
			return Tree{}, fmt.Errorf("build release %s into %s: %w", commit.Short(), dir, err)
		}
	}
	return treeIn(dir), nil
}

// install builds in a temporary folder and then renames it, so that dir is either complete or absent.
func install(ctx context.Context, checkout string, commit Commit, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	archive, err := git(ctx, checkout, "archive", "--format=zip", string(commit))
	if err != nil {
		return err
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	tree := treeIn(staging)
	if err := os.CopyFS(tree.Source, files); err != nil {
		return err
	}
	if err := tree.Compile(ctx); err != nil {
		return err
	}
	// The rename fails if another process has built the same release meanwhile, and its copy is as good.
	if err := os.Rename(staging, dir); err != nil && !exists(dir) {
		return err
	}
	return nil
}

func treeIn(dir string) Tree {
	return Tree{Source: filepath.Join(dir, "source"), Bin: filepath.Join(dir, "bin")}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}
