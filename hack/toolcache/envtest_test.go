package toolcache

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// These tests run the real setup-envtest against a mirror on loopback, and never against the public
// index. The programs in the mirror's archive, and those built from source, are tiny stand-ins.

const fallbackNotice = "The download failed, so the control plane will be built from source: "

var allPrograms = []string{"etcd", "kube-apiserver", "kubectl"}

// mirror serves an index of envtest releases and the one archive that it lists.
type mirror struct {
	*httptest.Server
	archive  []byte
	checksum [sha512.Size]byte
	version  string
	// onIndex and onArchive, if set, replace the normal answers.
	onIndex, onArchive http.HandlerFunc
	requests           atomic.Int32
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.requests.Add(1)
	switch isIndex := r.URL.Path == "/index.yaml"; {
	case isIndex && m.onIndex != nil:
		m.onIndex(w, r)
	case isIndex:
		fmt.Fprintf(w, "releases:\n  v%[1]s:\n    envtest-v%[1]s-%s-%s.tar.gz: {hash: '%x', selfLink: '%s/archive.tar.gz'}\n",
			m.version, runtime.GOOS, runtime.GOARCH, m.checksum, m.URL)
	case m.onArchive != nil:
		m.onArchive(w, r)
	default:
		_, _ = w.Write(m.archive)
	}
}

// pack makes the mirror's archive, with a script for each program that prints "downloaded".
func (m *mirror) pack(t *testing.T, programs ...string) {
	t.Helper()
	const script = "#!/bin/sh\necho downloaded\n"
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	files := tar.NewWriter(compressed)
	for _, name := range programs {
		must(t, files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(script))}))
		_, err := io.WriteString(files, script)
		must(t, err)
	}
	must(t, errors.Join(files.Close(), compressed.Close()))
	m.archive, m.checksum = packed.Bytes(), sha512.Sum512(packed.Bytes())
}

// sendSlowly returns a handler that sends the archive in 20 pieces, with a pause after each.
func (m *mirror) sendSlowly(pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for piece := range slices.Chunk(m.archive, len(m.archive)/20) {
			_, _ = w.Write(piece)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-r.Context().Done():
				return
			case <-time.After(pause):
			}
		}
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newMachine gives the test an empty cache and a working mirror. The function that it returns
// describes the control plane as a new process on that machine would see it.
func newMachine(t *testing.T) (*mirror, func() *Tool) {
	t.Helper()
	m := &mirror{version: envtestVersion}
	m.pack(t, allPrograms...)
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	t.Setenv(indexVariable, m.URL+"/index.yaml")
	t.Setenv(assetsVariable, "")
	t.Setenv(methodVariable, "")

	// setup-envtest and Go's build cache stay in the user's real cache, so that they are not rebuilt for each test.
	checkout, err := Checkout()
	must(t, err)
	usual, err := ControlPlane(checkout)
	must(t, err)
	must(t, usual.download.setupEnvtest.Install(t.Context(), io.Discard))
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if runtime.GOOS == "darwin" {
		t.Setenv("HOME", t.TempDir())
	}

	source := smallTool(t, "package main\nfunc main() { println(\"built\") }\n").module
	return m, func() *Tool {
		tool, err := ControlPlane(checkout)
		must(t, err)
		tool.module = source
		for i := range tool.programs {
			tool.programs[i].pkg = "second.go"
		}
		if tool.download != nil {
			tool.download.setupEnvtest = usual.download.setupEnvtest
		}
		return tool
	}
}

// install installs the tool, checks that its programs are "downloaded" or "built", and returns what it printed.
func install(t *testing.T, tool *Tool, wantOrigin string) string {
	t.Helper()
	var progress strings.Builder
	must(t, tool.Install(t.Context(), &progress))
	for _, name := range allPrograms {
		if output, err := exec.Command(filepath.Join(tool.Dir, name)).CombinedOutput(); err != nil || string(output) != wantOrigin+"\n" {
			t.Fatalf("%s printed %q (%v), want %q; the install printed:\n%s", name, output, err, wantOrigin, &progress)
		}
	}
	return progress.String()
}

// expectFoundInCache checks that a later run uses the cached control plane in silence, and asks the mirror for nothing.
func expectFoundInCache(t *testing.T, m *mirror, tool *Tool, wantOrigin string) {
	t.Helper()
	must(t, tool.Check())
	before := m.requests.Load()
	if printed := install(t, tool, wantOrigin); printed != "" || m.requests.Load() != before {
		t.Errorf("a second install made %d requests and printed %q", m.requests.Load()-before, printed)
	}
	if entries := cached(t, tool); len(entries) != 1 {
		t.Errorf("the cache holds %v, want only the control plane", entries)
	}
}

func TestTheControlPlaneIsDownloadedOnce(t *testing.T) {
	m, controlPlane := newMachine(t)
	if printed := install(t, controlPlane(), "downloaded"); strings.Contains(printed, "source") {
		t.Errorf("the install spoke of a source build:\n%s", printed)
	}
	expectFoundInCache(t, m, controlPlane(), "downloaded")
}

func TestASlowDownloadIsNotTakenForAHungOne(t *testing.T) {
	m, controlPlane := newMachine(t)
	m.onArchive = m.sendSlowly(200 * time.Millisecond)
	tool := controlPlane()
	tool.download.idleTimeout = 3 * time.Second
	install(t, tool, "downloaded")
}

func TestAFailedDownloadFallsBackToSourceWithOneLine(t *testing.T) {
	for name, tc := range map[string]struct {
		breakIt func(*mirror, *envtestDownload)
		reason  string
	}{
		"the connection is refused": {func(m *mirror, _ *envtestDownload) { m.Close() }, "connection refused"},
		"the index is forbidden": {func(m *mirror, _ *envtestDownload) {
			m.onIndex = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
		}, "403 Forbidden"},
		"the index lacks the version": {func(m *mirror, _ *envtestDownload) { m.version = "1.20.0" }, "unable to find archive"},
		"the archive is absent":       {func(m *mirror, _ *envtestDownload) { m.onArchive = http.NotFound }, "404 Not Found"},
		"the checksum is wrong":       {func(m *mirror, _ *envtestDownload) { m.checksum[0]++ }, "checksum mismatch"},
		"the archive lacks a program": {func(m *mirror, _ *envtestDownload) { m.pack(t, "etcd", "kubectl") }, "lacks kube-apiserver"},
		"the index hangs": {func(m *mirror, d *envtestDownload) {
			m.onIndex, d.idleTimeout = hang, time.Second
		}, "no data arrived for 1s"},
		"the archive hangs after its first bytes": {func(m *mirror, d *envtestDownload) {
			m.onArchive, d.idleTimeout = m.sendSlowly(time.Hour), time.Second
		}, "no data arrived for 1s"},
		"the archive trickles in": {func(m *mirror, d *envtestDownload) {
			m.onArchive, d.totalTimeout = m.sendSlowly(time.Second), time.Second
		}, "did not finish within 1s"},
	} {
		t.Run(name, func(t *testing.T) {
			m, controlPlane := newMachine(t)
			tool := controlPlane()
			tc.breakIt(m, tool.download)
			lines := strings.Split(install(t, tool, "built"), "\n")
			if !strings.HasPrefix(lines[1], fallbackNotice) || !strings.Contains(lines[1], tc.reason) || !strings.HasPrefix(lines[2], "Building ") {
				t.Errorf("want one line that says %q between the download and the build, got:\n%s", tc.reason, strings.Join(lines, "\n"))
			}
			expectFoundInCache(t, m, controlPlane(), "built")
		})
	}
}

func TestAnInterruptedDownloadStartsNoBuildAndLeavesNothing(t *testing.T) {
	m, controlPlane := newMachine(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	m.onArchive = func(w http.ResponseWriter, r *http.Request) { interrupt(); hang(w, r) }
	var progress strings.Builder
	tool := controlPlane()
	if err := tool.Install(ctx, &progress); !errors.Is(err, context.Canceled) || strings.Contains(progress.String(), "source") {
		t.Errorf("Install returned %v and printed:\n%s", err, &progress)
	}
	if entries := cached(t, tool); len(entries) != 0 {
		t.Errorf("the cache holds %v, want nothing", entries)
	}
}

func TestChoosingSourceNeitherDownloadsNorUsesADownload(t *testing.T) {
	m, controlPlane := newMachine(t)
	downloaded := controlPlane()
	install(t, downloaded, "downloaded")
	m.requests.Store(0)

	t.Setenv(methodVariable, "source")
	install(t, controlPlane(), "built")
	if n := m.requests.Load(); n != 0 {
		t.Errorf("the mirror got %d requests", n)
	}

	// A later run without the variable finds the source build too.
	must(t, os.RemoveAll(downloaded.Dir))
	t.Setenv(methodVariable, "")
	expectFoundInCache(t, m, controlPlane(), "built")
}

func TestAnUnknownMethodIsRefused(t *testing.T) {
	t.Setenv(assetsVariable, "")
	t.Setenv(methodVariable, "sauce")
	checkout, err := Checkout()
	must(t, err)
	if _, err := ControlPlane(checkout); err == nil || !strings.Contains(err.Error(), `"sauce": set it to download or source`) {
		t.Errorf("got %v", err)
	}
}

func TestTheDownloadAndTheSourceBuildAreOneMinorVersion(t *testing.T) {
	built, err := pinnedVersion("../tools/controlplane", "k8s.io/kubernetes")
	must(t, err)
	if minor := envtestVersion[:strings.LastIndex(envtestVersion, ".")+1]; !strings.HasPrefix(built, "v"+minor) {
		t.Errorf("hack/tools/controlplane builds %s, but envtestVersion is %s: update them together", built, envtestVersion)
	}
}
