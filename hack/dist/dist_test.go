package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
)

// test/release covers only the platform that it runs on. The Windows archives have another format, so they are checked here.
func TestWindowsGetsOnlyThePluginAsAZip(t *testing.T) {
	if newArchive("shortlink", "v1.2.3", "windows/amd64").suitsPlatform() {
		t.Error("the servers are released for Windows")
	}
	plugin := newArchive("kubectl-shortlink", "v1.2.3", "windows/arm64")
	if !plugin.suitsPlatform() {
		t.Error("the plugin is not released for Windows")
	}
	packed, err := plugin.pack([]member{{plugin.executable(), 0o755, []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(files, "kubectl-shortlink.exe"); err != nil || string(content) != "program" {
		t.Errorf("the zip holds %q: %v", content, err)
	}
	manifest := string(krewManifest("v1.2.3", "https://example.com/v1.2.3/", []archive{plugin}))
	for _, want := range []string{"https://example.com/v1.2.3/kubectl-shortlink_v1.2.3_windows_arm64.zip", "bin: kubectl-shortlink.exe"} {
		if !strings.Contains(manifest, want) {
			t.Errorf("the Krew manifest lacks %q:\n%s", want, manifest)
		}
	}
}

func TestMistakesAreNamedBeforeAnythingIsBuilt(t *testing.T) {
	for want, r := range map[string]release{
		"VERSION":   {version: "1.2"},
		"PLATFORMS": {version: "v1.2.3", platforms: []string{"linux"}},
		"HELM":      {version: "v1.2.3", helm: "./absent"},
	} {
		if err := r.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error that names %s", r, err, want)
		}
	}
}
