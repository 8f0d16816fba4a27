// Package plugin is the root command of `kubectl shortlink`. Each subcommand has a package of its
// own below this one. Those packages never import each other: what they share is in package cli.
//
// A command writes its result to standard output, and progress, warnings and errors to standard
// error.
package plugin

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/shortlink-operator/shortlink/internal/plugin/block"
	"github.com/shortlink-operator/shortlink/internal/plugin/check"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/plugin/create"
	"github.com/shortlink-operator/shortlink/internal/plugin/expand"
	"github.com/shortlink-operator/shortlink/internal/plugin/export"
	"github.com/shortlink-operator/shortlink/internal/plugin/importer"
	"github.com/shortlink-operator/shortlink/internal/plugin/lint"
	"github.com/shortlink-operator/shortlink/internal/plugin/list"
	"github.com/shortlink-operator/shortlink/internal/plugin/pin"
	"github.com/shortlink-operator/shortlink/internal/plugin/qr"
	"github.com/shortlink-operator/shortlink/internal/plugin/release"
	"github.com/shortlink-operator/shortlink/internal/plugin/stats"
	"github.com/shortlink-operator/shortlink/internal/plugin/transfer"
	"github.com/shortlink-operator/shortlink/internal/plugin/version"
)

// NewCommand returns the root command.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-shortlink",
		Short: "Manage short links",
		Example: `  # Shorten a URL
  kubectl shortlink create https://example.com/handbook --code handbook

  # Find out why a short URL does not work
  kubectl shortlink expand https://go.example.com/handbook`,
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl shortlink"},
		SilenceUsage: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetErrPrefix("error:")

	cluster := cli.NewCluster(root)
	root.AddCommand(
		block.NewCommand(cluster),
		block.NewUnblockCommand(cluster),
		check.NewCommand(cluster),
		create.NewCommand(cluster),
		expand.NewCommand(cluster),
		export.NewCommand(cluster),
		importer.NewCommand(cluster),
		lint.NewCommand(cluster),
		list.NewCommand(cluster),
		pin.NewCommand(cluster),
		qr.NewCommand(cluster),
		release.NewCommand(cluster),
		stats.NewCommand(cluster),
		transfer.NewCommand(cluster),
		version.NewCommand(),
	)
	cluster.CompleteSharedFlags(root)
	return root
}

// Arguments turns the process's arguments into the root command's. To complete a command line,
// kubectl runs a program named kubectl_complete-shortlink. When this program is started under that
// name, it answers with completions, so a symbolic link is all that users need to install.
func Arguments(process []string) []string {
	if strings.TrimSuffix(filepath.Base(process[0]), ".exe") == "kubectl_complete-shortlink" {
		return append([]string{cobra.ShellCompRequestCmd}, process[1:]...)
	}
	return process[1:]
}
