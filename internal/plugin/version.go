package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shortlink-operator/shortlink/internal/version"
)

func versionCommand() *cobra.Command {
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
