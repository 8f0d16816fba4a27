package toolcache

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// envtestVersion is the Kubernetes version to download. Not every patch release is published for
// envtest, so this can be a few patches behind the one that hack/tools/controlplane builds.
const envtestVersion = "1.37.0"

// setup-envtest has no timeouts of its own, so it would wait for ever on a server that hangs.
const (
	downloadIdleTimeout  = 15 * time.Second
	downloadTotalTimeout = 10 * time.Minute
)

// envtestDownload gets prebuilt control plane binaries with setup-envtest, which verifies them
// against the checksum in its index.
type envtestDownload struct {
	// dir is where the binaries are cached. It differs from the folder of the source build, since the versions may differ.
	dir string
	// index is the URL of the list of releases. If it is empty, setup-envtest uses its default.
	index        string
	setupEnvtest *Tool
	// idleTimeout is how long the download may go without receiving any of the archive.
	idleTimeout, totalTimeout time.Duration
}

// fetch downloads and unpacks the binaries somewhere under staging, and returns the folder that holds them.
func (d *envtestDownload) fetch(ctx context.Context, staging string) (string, error) {
	if err := d.setupEnvtest.Install(ctx, io.Discard); err != nil {
		return "", err
	}
	ctx, cancelTimeout := context.WithTimeoutCause(ctx, d.totalTimeout, fmt.Errorf("it did not finish within %s", d.totalTimeout))
	defer cancelTimeout()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go d.cancelWhenIdle(ctx, cancel, staging)

	cmd := exec.CommandContext(ctx, filepath.Join(d.setupEnvtest.Dir, "setup-envtest"), "use", envtestVersion, "--bin-dir", staging, "--print", "path")
	if d.index != "" {
		cmd.Args = append(cmd.Args, "--index", d.index)
	}
	// setup-envtest saves the archive in TMPDIR. In staging, its growth can be watched and it is always cleaned up.
	cmd.Env = append(os.Environ(), "TMPDIR="+staging)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	path, err := cmd.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", fmt.Errorf("setup-envtest: %w: %s", err, &stderr)
	}
	// setup-envtest makes the folder read-only, which would prevent moving or deleting it.
	return string(path), os.Chmod(string(path), 0o750)
}

// cancelWhenIdle cancels the download once the files under dir have not changed in size for idleTimeout.
func (d *envtestDownload) cancelWhenIdle(ctx context.Context, cancel context.CancelCauseFunc, dir string) {
	lastSize, lastChange := int64(0), time.Now()
	for time.Since(lastChange) < d.idleTimeout {
		select {
		case <-ctx.Done():
			return
		case <-time.After(d.idleTimeout / 20):
		}
		if size := totalSize(dir); size != lastSize {
			lastSize, lastChange = size, time.Now()
		}
	}
	cancel(fmt.Errorf("no data arrived for %s", d.idleTimeout))
}

// totalSize adds up the sizes of the files under dir. It ignores errors, since files come and go during a download.
func totalSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
