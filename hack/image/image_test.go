package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// program builds an empty program for an architecture. That is quick, since only the Go runtime is compiled.
func program(t *testing.T, goarch string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-o", "program", "main.go")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+goarch)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, "program")
}

// serveRegistry starts a registry on loopback that requires the password "secret".
// It also writes a Docker configuration that logs in with the given password.
func serveRegistry(t *testing.T, password string) string {
	t.Helper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != "secret" && (r.Method != http.MethodGet || r.URL.Path == "/v2/") {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, config := server.Listener.Addr().String(), t.TempDir()
	login := `{"auths": {"` + host + `": {"username": "me", "password": "` + password + `"}}}`
	if err := os.WriteFile(filepath.Join(config, "config.json"), []byte(login), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DOCKER_CONFIG", config)
	return host
}

func checkImage(t *testing.T, image v1.Image, architecture, program string) {
	t.Helper()
	config := must(image.ConfigFile())
	if config.Architecture != architecture || config.Config.User != "65532:65532" ||
		!slices.Equal(config.Config.Entrypoint, []string{"/shortlink"}) || config.Config.Labels["org.opencontainers.image.version"] != "v1.2.3" {
		t.Errorf("the %s image is configured as %+v", architecture, config)
	}
	files, flat := map[string][]byte{}, mutate.Extract(image)
	defer flat.Close()
	for archive := tar.NewReader(flat); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		files[header.Name] = must(io.ReadAll(archive))
		if header.Name == "shortlink" && header.Mode != 0o755 {
			t.Errorf("the program has mode %o", header.Mode)
		}
	}
	if !bytes.Equal(files["shortlink"], must(os.ReadFile(program))) {
		t.Errorf("the %s image does not hold its program", architecture)
	}
	certificates := files["etc/ssl/certs/ca-certificates.crt"]
	if count := bytes.Count(certificates, []byte("BEGIN CERTIFICATE")); count < 50 || !x509.NewCertPool().AppendCertsFromPEM(certificates) {
		t.Errorf("the image has %d CA roots, or none that Go reads", count)
	}
}

func TestAnArchiveHoldsANonRootImageWithRoots(t *testing.T) {
	built, archive := program(t, "amd64"), filepath.Join(t.TempDir(), "image.tar")
	if err := run(t.Context(), []string{"-name=shortlink:dev", "-version=v1.2.3", "-output", archive, built}, io.Discard); err != nil {
		t.Fatal(err)
	}
	checkImage(t, must(tarball.ImageFromPath(archive, new(must(name.NewTag("shortlink:dev"))))), "amd64", built)
}

func TestEachArchitecturePullsItsOwnProgramAfterAPush(t *testing.T) {
	programs := map[string]string{"amd64": program(t, "amd64"), "arm64": program(t, "arm64")}
	reference := serveRegistry(t, "secret") + "/team/shortlink:v1"
	var out strings.Builder
	if err := run(t.Context(), []string{"-name", reference, "-version=v1.2.3", "-push", programs["amd64"], programs["arm64"]}, &out); err != nil {
		t.Fatal(err)
	}
	printed := strings.TrimSpace(strings.TrimPrefix(out.String(), "Pushed "))
	for _, pull := range []string{reference, printed} {
		for architecture, built := range programs {
			platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture})
			checkImage(t, must(remote.Image(must(name.ParseReference(pull)), platform)), architecture, built)
		}
	}
}

func TestMistakesSayWhatToDo(t *testing.T) {
	built, archive := program(t, "amd64"), filepath.Join(t.TempDir(), "image.tar")
	for advice, args := range map[string][]string{
		"logged in":      {"-name", serveRegistry(t, "wrong") + "/shortlink:v1", "-push", built},
		"write it as":    {"-name=Short Link", "-output", archive, built},
		"choose one":     {"-name=shortlink", "-output", archive, built, built},
		"CGO_ENABLED=0":  {"-name=shortlink", "-output", archive, "go.mod"},
		"either -output": {"-name=shortlink", built},
	} {
		if err := run(t.Context(), args, io.Discard); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%q: got %v, want an error with %q", args, err, advice)
		}
	}
}
