// Command dist makes the files of a release: an archive for each program and platform, the
// installer, the chart, a Krew manifest and their checksums. Run it from the root of the checkout.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/shortlink-operator/shortlink"

var (
	allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	// Helm and Krew both insist on a semantic version.
	semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
)

type release struct {
	version, image, helm, baseURL, dir string
	platforms                          []string
	// full is true for a release for every platform. Only a full release is built with -trimpath, because
	// that flag prevents the use of packages cached by ordinary builds.
	full bool
	// files lists the names of the files written to dir so far.
	files []string
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "the version, such as v1.2.3")
	flag.StringVar(&r.image, "image", "", "the image that the installer runs")
	flag.StringVar(&r.helm, "helm", "helm", "the helm program")
	flag.StringVar(&r.baseURL, "base-url", "", "where the archives will be published, for the Krew manifest")
	flag.StringVar(&r.dir, "output", "dist", "the folder to write to")
	flag.Parse()
	if r.platforms, r.full = flag.Args(), flag.NArg() == 0; r.full {
		r.platforms = allPlatforms
	}
	if err := r.write(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r *release) check() error {
	if !semanticVersion.MatchString(r.version) {
		return fmt.Errorf("%q is not a semantic version: set VERSION to one such as v1.2.3", r.version)
	}
	for _, platform := range r.platforms {
		if !slices.Contains(allPlatforms, platform) {
			return fmt.Errorf("platform %q is not supported: choose PLATFORMS from %s", platform, strings.Join(allPlatforms, " "))
		}
	}
	if _, err := exec.LookPath(r.helm); err != nil {
		return fmt.Errorf("the chart cannot be packaged: %w: install helm, or set HELM to its path", err)
	}
	return nil
}

func (r *release) write() error {
	if err := r.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.dir, 0o750); err != nil {
		return err
	}
	// The manifests come first, since a mistake in them shows in a second, while building the programs takes minutes.
	if err := r.writeManifests(); err != nil {
		return err
	}
	programs, err := os.ReadDir("cmd")
	if err != nil {
		return fmt.Errorf("list the programs: %w: run this from the root of the checkout", err)
	}
	var plugins []archive
	for _, platform := range r.platforms {
		for _, program := range programs {
			a := newArchive(program.Name(), r.version, platform)
			if !program.IsDir() || !a.suitsPlatform() {
				continue
			}
			fmt.Printf("Building %s for %s\n", a.program, platform)
			content, err := a.build(r.full)
			if err != nil {
				return err
			}
			if err := r.add(a.fileName(), content); err != nil {
				return err
			}
			if a.program == "kubectl-shortlink" {
				a.digest = sha256.Sum256(content)
				plugins = append(plugins, a)
			}
		}
	}
	// Krew requires the manifest to be named after the plugin.
	if err := r.add("shortlink.yaml", krewManifest(r.version, r.baseURL, plugins)); err != nil {
		return err
	}
	return r.writeChecksums()
}

func (r *release) writeManifests() error {
	installer, err := output(exec.Command("hack/render.sh", "install", "config/default", r.image))
	if err != nil {
		return err
	}
	chartVersion := strings.TrimPrefix(r.version, "v")
	if _, err := output(exec.Command(r.helm, "package", "config/chart", "--version", chartVersion, "--app-version", r.version, "--destination", r.dir)); err != nil {
		return err
	}
	r.files = append(r.files, "shortlink-"+chartVersion+".tgz")
	return r.add("install.yaml", installer)
}

func (r *release) add(name string, content []byte) error {
	r.files = append(r.files, name)
	return os.WriteFile(filepath.Join(r.dir, name), content, 0o644)
}

// writeChecksums writes checksums.txt, in the format that `sha256sum --check` reads.
func (r *release) writeChecksums() error {
	var sums []byte
	for _, name := range slices.Sorted(slices.Values(r.files)) {
		content, err := os.ReadFile(filepath.Join(r.dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	if err := r.add("checksums.txt", sums); err != nil {
		return err
	}
	fmt.Printf("Wrote %d files of %s to %s. The installer runs the image %s, which `make image-push` publishes.\n", len(r.files), r.version, r.dir, r.image)
	return nil
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return out, err
}
