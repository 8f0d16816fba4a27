// Package expand is `kubectl shortlink expand`, which says who owns a code and where it leads.
package expand

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/lookup"
)

// NewCommand returns the expand command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	question := lookup.NewQuestion(kube)
	var format *cli.OutputFormat
	cmd := &cobra.Command{
		Use:   "expand CODE|URL",
		Short: "Say who owns a code, where it leads and, if it does not, why",
		Long: "Say who owns a code, where it leads and, if it does not, why. The exit status is 1 if it leads nowhere.\n" +
			"The answer comes from the cluster: no URL is visited, and no click is counted.",
		Example: `  # Look up a code of the default domain
  kubectl shortlink expand handbook

  # Look up a URL as it was pasted
  kubectl shortlink expand 'https://go.example.com/handbook/leave?lang=de' -o json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := question.Answer(cmd.Context(), args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if err := cli.PrintReport(cmd.OutOrStdout(), format, found, rows(&found)); err != nil {
				return err
			}
			if found.Location == "" && found.Page == "" {
				return fmt.Errorf("found no target for code %q (%s)", found.Code, found.State)
			}
			return nil
		},
	}
	question.AddTo(cmd)
	format = cli.AddOutputFlag(cmd, "table", "json", "yaml")
	return cmd
}

func rows(e *lookup.Expansion) [][]string {
	leads := e.Location
	if leads != "" {
		leads += fmt.Sprintf(" (%d)", e.StatusCode)
	}
	rows := [][]string{
		{"Short URL:", e.ShortURL}, {"Domain:", e.Domain}, {"Code:", e.Code},
		{"Owner:", strings.TrimSuffix(e.Namespace+"/"+e.Name, "/")}, {"Origin:", string(e.Origin)},
		{"State:", e.State}, {"Page:", e.Page}, {"Leads to:", leads},
	}
	for _, other := range e.OtherTargets {
		rows = append(rows, []string{"Or, for some:", other})
	}
	rows = append(rows, []string{"Why:", e.Why})
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}
