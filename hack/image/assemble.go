package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// The Dockerfile builds an image with the same layout, so change both together.
const (
	entrypoint = "/shortlink"
	user       = "65532:65532" // The kubelet can enforce runAsNonRoot only for a numeric user.
	rootsPath  = "etc/ssl/certs/ca-certificates.crt"
)

// entry is a file, or a folder if its path ends in a slash.
type entry struct {
	path    string
	mode    int64
	content []byte
}

// assemble builds the image of one program. Nothing in it depends on the time or the machine, so
// the same program gives the same digest.
func assemble(program, version string) (v1.Image, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return nil, fmt.Errorf("read the program: %w", err)
	}
	architecture, err := architectureOf(content)
	if err != nil {
		return nil, fmt.Errorf("%s cannot run in the image: %w: build it with CGO_ENABLED=0 GOOS=linux", program, err)
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{entrypoint},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "shortlink",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  version,
			},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("configure the image: %w", err)
	}
	system := []entry{
		{"etc/", 0o755, nil}, {"etc/ssl/", 0o755, nil}, {"etc/ssl/certs/", 0o755, nil},
		{rootsPath, 0o644, roots()},
	}
	for _, entries := range [][]entry{system, {{entrypoint[1:], 0o755, content}}} {
		layer, err := layerOf(entries)
		if err == nil {
			image, err = mutate.AppendLayers(image, layer)
		}
		if err != nil {
			return nil, fmt.Errorf("pack %s: %w", program, err)
		}
	}
	return image, nil
}

// architectureOf reads the architecture from the program's build information, so that an image cannot be labelled wrongly.
func architectureOf(program []byte) (string, error) {
	info, err := buildinfo.Read(bytes.NewReader(program))
	if err != nil {
		return "", err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return "", fmt.Errorf("it was built with CGO_ENABLED=%s GOOS=%s", settings["CGO_ENABLED"], settings["GOOS"])
	}
	return settings["GOARCH"], nil
}

// roots returns Mozilla's CA certificates, at the version that go.mod pins. The build machine's own
// certificates are not used: they might include a private CA, and macOS does not keep them in a file.
func roots() []byte {
	var all []byte
	for root := range bundle.Roots() {
		// Some roots are trusted only under a constraint. A PEM file cannot express that, so they are left out.
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}

func layerOf(entries []entry) (v1.Layer, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.path, Mode: e.mode, Size: int64(len(e.content))}
		if strings.HasSuffix(e.path, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func indexOf(images []v1.Image) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, fmt.Errorf("read an image's platform: %w", err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index, nil
}
