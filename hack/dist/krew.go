package main

import (
	"fmt"
	"strings"
)

func krewManifest(version, baseURL string, archives []archive) []byte {
	manifest := fmt.Appendf(nil, `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: shortlink
spec:
  version: %s
  homepage: https://%s
  shortDescription: Manage short links
  description: Manages the links of shortlink, a URL shortener that keeps them in Kubernetes.
  platforms:
`, version, module)
	for _, a := range archives {
		manifest = fmt.Appendf(manifest, `  - selector:
      matchLabels: {os: %s, arch: %s}
    uri: %q
    sha256: "%x"
    bin: %s
`, a.os, a.arch, strings.TrimSuffix(baseURL, "/")+"/"+a.fileName(), a.digest, a.executable())
	}
	return manifest
}
