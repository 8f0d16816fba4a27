// Package qr is `kubectl shortlink qr`, which draws a short URL's QR code.
package qr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/lookup"
	"github.com/shortlink-operator/shortlink/internal/qr"
)

type options struct {
	question *lookup.Question
	format   *cli.OutputFormat
	file     string
	size     int
	invert   bool
}

// NewCommand returns the qr command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	o := options{question: lookup.NewQuestion(cluster)}
	cmd := &cobra.Command{
		Use:   "qr CODE|URL",
		Short: "Draw a short URL's QR code, in the terminal or a file",
		Long:  "Draw the QR code of a short URL. A code that no link serves is refused, so that a typo does not end up in print.",
		Example: `  # Scan it from the screen
  kubectl shortlink qr handbook

  # Write a file for print
  kubectl shortlink qr https://go.example.com/handbook --file handbook.svg`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.file != "" && !cmd.Flags().Changed("output") {
				extension := strings.Replace(strings.ToLower(filepath.Ext(o.file)), ".txt", ".text", 1)
				if o.format.Set(strings.TrimPrefix(extension, ".")) != nil {
					return fmt.Errorf("--file %q does not tell the format: end it in .png, .svg or .txt, or give --output", o.file)
				}
			}
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	o.question.AddTo(cmd)
	o.format = cli.AddOutputFlag(cmd, "text", "png", "svg")
	cmd.Flags().StringVar(&o.file, "file", "", "The file to write. Its extension sets the format, unless --output is given. The default is standard output.")
	cmd.Flags().IntVar(&o.size, "size", qr.DefaultSize, fmt.Sprintf("The width and height of an image, from %d to %d pixels.", qr.MinSize, qr.MaxSize))
	cmd.Flags().BoolVar(&o.invert, "invert", false, "Draw text output for a terminal with light text on a dark background, without using colors.")
	return cmd
}

func (o *options) run(ctx context.Context, codeOrURL string, out, progress io.Writer) error {
	if err := qr.CheckSize(o.size); err != nil {
		return fmt.Errorf("--%w", err)
	}
	if o.format.String() == "png" && o.file == "" && printers.IsTerminal(out) {
		return errors.New("a PNG would garble the terminal: give --file, or redirect the output")
	}
	found, err := o.question.Answer(ctx, codeOrURL, progress)
	switch {
	case err != nil:
		return err
	case !found.Served:
		return fmt.Errorf("code %q gets no QR code: %s", found.Code, cli.Printable(found.Why))
	case found.Why != "":
		fmt.Fprintf(progress, "Warning: %s.\n", cli.Printable(found.Why))
	}
	matrix, err := qr.Encode(found.ShortURL)
	if err != nil {
		return err
	}
	var content []byte
	switch o.format.String() {
	case "png":
		content, err = matrix.PNG(o.size)
	case "svg":
		content, err = matrix.SVG(o.size)
	default:
		content = halfBlocks(matrix, o.invert, o.file == "" && !o.invert && printers.AllowsColorOutput(out))
	}
	if err != nil {
		return err
	}
	if o.file == "" {
		_, err = out.Write(content)
	} else {
		err = os.WriteFile(o.file, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the QR code: %w: choose another --file", err)
	}
	fmt.Fprintln(progress, "This QR code holds", cli.Printable(found.ShortURL))
	return nil
}

// halfBlocks draws a QR code with block characters. A character is about twice as high as it is
// wide, so each line holds two rows of the code. With color, it is black on white whatever the
// terminal's theme, which is what scanners expect.
func halfBlocks(matrix qr.Matrix, invert, color bool) (text []byte) {
	for y := 0; y < len(matrix); y += 2 {
		if color {
			text = append(text, "\x1b[30;107m"...)
		}
		for x := range matrix[y] {
			upper, lower := matrix[y][x] != invert, (y+1 < len(matrix) && matrix[y+1][x]) != invert
			switch {
			case upper && lower:
				text = append(text, "█"...)
			case upper:
				text = append(text, "▀"...)
			case lower:
				text = append(text, "▄"...)
			default:
				text = append(text, ' ')
			}
		}
		if color {
			text = append(text, "\x1b[0m"...)
		}
		text = append(text, '\n')
	}
	return text
}
