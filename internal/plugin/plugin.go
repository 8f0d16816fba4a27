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
		Use:          "kubectl-shortlink",
		Short:        "Manage short links",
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
	return root
}
