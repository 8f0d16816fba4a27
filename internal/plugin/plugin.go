// Package plugin is the commands of `kubectl shortlink`, one to a file. Data goes to standard
// output, and all else to standard error.
package plugin

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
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

	kube := cluster{flags: genericclioptions.NewConfigFlags(true)}
	kube.flags.AddFlags(root.PersistentFlags())
	root.AddCommand(createCommand(kube), versionCommand())
	root.AddCommand(expandCommand(kube), qrCommand(kube), statsCommand(kube), checkCommand(kube), releaseCommand(kube))
	root.AddCommand(pinCommand(kube), lintCommand(kube))
	root.AddCommand(importCommand(kube), exportCommand(kube))
	kube.offerShared(root)
	return root
}
