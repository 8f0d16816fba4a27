package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/target"
)

func (d *demo) kubectl() string { return filepath.Clean(d.dir) + "/kubectl" }

// writeKubectl writes a script that runs kubectl against the demo, so that the user neither needs
// kubectl installed nor has to change KUBECONFIG in a shell that also reaches a real cluster.
func (d *demo) writeKubectl() error {
	words := []string{"exec", "env"}
	for _, word := range append(d.cp.KubectlEnv(), d.cp.KubectlPath) {
		words = append(words, shellQuote(word))
	}
	script := "#!/bin/sh\n" + strings.Join(words, " ") + ` "$@"` + "\n"
	if err := os.WriteFile(d.kubectl(), []byte(script), 0o700); err != nil {
		return fmt.Errorf("write the demo's kubectl: %w", err)
	}
	return nil
}

func (d *demo) printGuide(links []v1.ShortLink) {
	fmt.Print("\nShort URLs:\n\n")
	example := fmt.Sprintf("http://localhost:%d/hello", d.port)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	visit, info := "", fmt.Sprintf("http://localhost:%d/info/hello", d.port)
	for _, link := range links {
		if ready := meta.FindStatusCondition(link.Status.Conditions, "Ready"); ready != nil && ready.Status != "True" {
			fmt.Fprintf(table, "  %s\tis not ready: %s\n", link.Name, ready.Message)
			continue
		}
		fmt.Fprintf(table, "  %s\t-> %s\n", link.Status.URL, link.Spec.Target)
		if visit == "" {
			visit = link.Status.URL
			escaped := target.EscapeCode(link.Status.Code)
			info = strings.TrimSuffix(visit, escaped) + "info/" + escaped
		}
	}
	_ = table.Flush() // A closed standard output raises SIGPIPE, which stops the demo.
	if visit == "" {
		visit = example
	}

	fmt.Printf(`
In another terminal, from this folder:

  curl -i %[1]s
  %[2]s get shortlinks

Its clicks and its QR code, in a browser:

  %[5]s

To shorten a URL with the REST API:

  %[6]s

To make %[3]s yourself:

%[2]s apply -f - <<YAML
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata: {name: hello}
spec: {target: "https://go.dev/", code: hello}
YAML

Logs are in %[4]s. Press Ctrl-C to stop.
`, shellQuote(visit), shellQuote(d.kubectl()), example, d.logs(), info, d.shortenCommand())
}

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
