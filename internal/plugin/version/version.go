// Package version is `kubectl shortlink version`, which prints the plugin's version.
package version

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shortlink-operator/shortlink/internal/version"
)

// NewCommand returns the version command.
func NewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "kubectl-shortlink", version.String())
			return err
		},
	}
}
