package cli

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

// OutputFormat is the value of --output, for a command whose result is not a Kubernetes object. It
// implements pflag.Value.
type OutputFormat struct {
	chosen  string
	choices []string
}

// AddOutputFlag adds --output to a command, with its help text and completion. The first choice is
// the default.
func AddOutputFlag(cmd *cobra.Command, choices ...string) *OutputFormat {
	f := &OutputFormat{chosen: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "The output format: one of "+strings.Join(choices, ", ")+".")
	CompleteChoices(cmd, "output", choices...)
	return f
}

// String returns the chosen format.
func (f *OutputFormat) String() string { return f.chosen }

// Type returns the placeholder for the value in help texts.
func (f *OutputFormat) Type() string { return "format" }

// Set chooses a format, or fails if it is not one of the choices.
func (f *OutputFormat) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("write one of %s", strings.Join(f.choices, ", "))
	}
	f.chosen = value
	return nil
}

// PrintReport writes data if the format is JSON or YAML. For any other format it writes rows as a
// table.
func PrintReport[Report any](out io.Writer, format *OutputFormat, data Report, rows [][]string) error {
	switch format.String() {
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
	return PrintTable(out, rows)
}

// PrintTable writes rows in aligned columns, as kubectl does. Every cell goes through Printable.
func PrintTable(out io.Writer, rows [][]string) error {
	table := printers.GetNewTabWriter(out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// Printable replaces control characters, including those that change the direction of text. Use it
// on text that other people wrote, which could otherwise send escape sequences to the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
