package plugin

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

// reportFormat is the -o of a command whose result is no Kubernetes object. Its
// first choice is the default.
type reportFormat struct {
	chosen  string
	choices []string
}

func addReportFormat(cmd *cobra.Command, choices ...string) *reportFormat {
	f := &reportFormat{chosen: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "One of "+strings.Join(choices, ", ")+".")
	offerFlag(cmd, "output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *reportFormat) String() string { return f.chosen }
func (f *reportFormat) Type() string   { return "format" }

func (f *reportFormat) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("write one of %s", strings.Join(f.choices, ", "))
	}
	f.chosen = value
	return nil
}

// printReport writes data as JSON or YAML if one of those was chosen, and else rows as a table.
func printReport[T expansion | []targetResult | []clickRow](out io.Writer, format *reportFormat, data T, rows [][]string) error {
	switch format.chosen {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	case "yaml":
		text, err := yaml.Marshal(data)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	}
	return printRows(out, rows)
}

func printRows(out io.Writer, rows [][]string) error {
	table := printers.GetNewTabWriter(out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps what others wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
