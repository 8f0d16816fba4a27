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

type qrDrawing struct {
	question *lookup.Question
	format   *cli.OutputFormat
	file     string
	size     int
	invert   bool
}

// NewCommand returns the qr command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	d := qrDrawing{question: lookup.NewQuestion(kube)}
	cmd := &cobra.Command{
		Use:   "qr CODE|URL",
		Short: "Draw a short URL's QR code, in the terminal or a file",
		Long:  "Draw the QR code of a short URL. A code that no link serves is refused, so that a slip does not get printed.",
		Example: `  # Scan it from the screen
  kubectl shortlink qr handbook

  # Write a file for print
  kubectl shortlink qr https://go.example.com/handbook --file handbook.svg`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if d.file != "" && !cmd.Flags().Changed("output") {
				ending := strings.Replace(strings.ToLower(filepath.Ext(d.file)), ".txt", ".text", 1)
				if d.format.Set(strings.TrimPrefix(ending, ".")) != nil {
					return fmt.Errorf("--file %q does not tell the format: end it in .png, .svg or .txt, or give --output", d.file)
				}
			}
			return d.run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	d.question.AddTo(cmd)
	d.format = cli.AddOutputFlag(cmd, "text", "png", "svg")
	cmd.Flags().StringVar(&d.file, "file", "", "The file to write, in the format of its ending. Unset, standard output.")
	cmd.Flags().IntVar(&d.size, "size", qr.DefaultSize, fmt.Sprintf("An image's side, %d to %d pixels.", qr.MinSize, qr.MaxSize))
	cmd.Flags().BoolVar(&d.invert, "invert", false, "Draw text for light letters on a dark ground, with no colours.")
	return cmd
}

func (d *qrDrawing) run(ctx context.Context, asked string, out, progress io.Writer) error {
	if err := qr.CheckSize(d.size); err != nil {
		return fmt.Errorf("--%w", err)
	}
	if d.format.String() == "png" && d.file == "" && printers.IsTerminal(out) {
		return errors.New("a PNG would garble the terminal: give --file, or redirect the output")
	}
	found, err := d.question.Answer(ctx, asked, progress)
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
	var picture []byte
	switch d.format.String() {
	case "png":
		picture, err = matrix.PNG(d.size)
	case "svg":
		picture, err = matrix.SVG(d.size)
	default:
		picture = halfBlocks(matrix, d.invert, d.file == "" && !d.invert && printers.AllowsColorOutput(out))
	}
	if err != nil {
		return err
	}
	if d.file == "" {
		_, err = out.Write(picture)
	} else {
		err = os.WriteFile(d.file, picture, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the QR code: %w: choose another --file", err)
	}
	fmt.Fprintln(progress, "This QR code holds", cli.Printable(found.ShortURL))
	return nil
}

// halfBlocks draws two rows of modules a line, which makes them square. With
// colour it is black on white whatever the terminal's theme, as scanners expect.
func halfBlocks(matrix qr.Matrix, invert, colour bool) (text []byte) {
	for y := 0; y < len(matrix); y += 2 {
		if colour {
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
		if colour {
			text = append(text, "\x1b[0m"...)
		}
		text = append(text, '\n')
	}
	return text
}
