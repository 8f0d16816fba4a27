// Package clitest runs one command of the plugin in a unit test.
package clitest

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

// RunOffline runs a command and returns its standard output. The arguments start with the command's
// name. The kubeconfig is a file that does not exist, so any attempt to reach a cluster fails.
func RunOffline(t *testing.T, newCommand func(cli.Cluster) *cobra.Command, args ...string) (string, error) {
	t.Helper()
	root := &cobra.Command{SilenceUsage: true}
	root.AddCommand(newCommand(cli.NewCluster(root)))
	var out strings.Builder
	root.SetIn(strings.NewReader(""))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs(append(args, "--kubeconfig", filepath.Join(t.TempDir(), "absent")))
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}
