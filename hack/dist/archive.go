package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// packedAt is the modification time of every file in an archive. It is fixed, so that the same programs give the same checksums.
var packedAt = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// archive is one program for one platform.
type archive struct {
	program, version, os, arch string
	digest                     [sha256.Size]byte
}

type member struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func newArchive(program, version, platform string) archive {
	goos, goarch, _ := strings.Cut(platform, "/")
	return archive{program: program, version: version, os: goos, arch: goarch}
}

// suitsPlatform reports whether the program is released for the platform. Windows gets only the kubectl plugin.
func (a archive) suitsPlatform() bool {
	return a.os != "windows" || strings.HasPrefix(a.program, "kubectl-")
}

func (a archive) executable() string {
	if a.os == "windows" {
		return a.program + ".exe"
	}
	return a.program
}

func (a archive) fileName() string {
	name := strings.Join([]string{a.program, a.version, a.os, a.arch}, "_")
	if a.os == "windows" {
		return name + ".zip"
	}
	return name + ".tar.gz"
}

// build compiles the program and returns the archive's bytes.
func (a archive) build(trimPaths bool) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "shortlink-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, a.executable())
	build := exec.Command("go", "build", fmt.Sprintf("-trimpath=%t", trimPaths),
		"-ldflags", "-s -w -X "+module+"/internal/version.stamped="+a.version, "-o", path, "./cmd/"+a.program)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+a.os, "GOARCH="+a.arch)
	if _, err := output(build); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	return a.pack([]member{{a.executable(), 0o755, program}, {"LICENSE", 0o644, licence}})
}

func (a archive) pack(members []member) ([]byte, error) {
	var packed bytes.Buffer
	write := writeTarGz
	if a.os == "windows" {
		write = writeZip
	}
	if err := write(&packed, members); err != nil {
		return nil, fmt.Errorf("pack %s: %w", a.fileName(), err)
	}
	return packed.Bytes(), nil
}

func writeTarGz(to *bytes.Buffer, members []member) error {
	compressed := gzip.NewWriter(to)
	files := tar.NewWriter(compressed)
	for _, m := range members {
		if err := files.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.content)), ModTime: packedAt}); err != nil {
			return err
		}
		if _, err := files.Write(m.content); err != nil {
			return err
		}
	}
	return errors.Join(files.Close(), compressed.Close())
}

func writeZip(to *bytes.Buffer, members []member) error {
	files := zip.NewWriter(to)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(m.mode)
		file, err := files.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.content); err != nil {
			return err
		}
	}
	return files.Close()
}
