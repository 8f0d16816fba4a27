// Package qr encodes text as a QR code, and draws it as PNG or SVG. A QR code is a grid of dark and
// light squares, which the standard calls modules.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/boombuler/barcode/qr"
)

const (
	// MaxBytes is the longest text that fits in a QR code. Every short URL is shorter.
	MaxBytes = 2331
	// QuietZone is the light margin that scanners need, in modules.
	QuietZone = 4

	// MinSize is the smallest width and height of an image, in pixels.
	MinSize = 64
	// MaxSize is the largest width and height of an image, in pixels.
	MaxSize = 2048
	// DefaultSize gives an image of about 4 cm when it is printed at 300 dots per inch.
	DefaultSize = 512

	// minScale is the smallest width of a module, in pixels, that scanners can still read.
	minScale = 2
)

// Matrix is a QR code with its quiet zone, indexed by row and then by column. A true module is
// dark.
type Matrix [][]bool

// Encode returns the QR code of text, with error correction level M.
func Encode(text string) (Matrix, error) {
	if text == "" || len(text) > MaxBytes {
		return nil, fmt.Errorf("a QR code holds 1 to %d bytes, and the text has %d", MaxBytes, len(text))
	}
	symbol, err := qr.Encode(text, qr.M, qr.Unicode)
	if err != nil {
		return nil, fmt.Errorf("encoding a QR code: %w", err)
	}
	side := symbol.Bounds().Dx()
	m := make(Matrix, side+2*QuietZone)
	for y := range m {
		m[y] = make([]bool, len(m))
	}
	for y := range side {
		for x := range side {
			red, _, _, _ := symbol.At(x, y).RGBA()
			m[QuietZone+y][QuietZone+x] = red == 0
		}
	}
	return m, nil
}

// CheckSize returns an error if size is not between MinSize and MaxSize.
func CheckSize(size int) error {
	if size < MinSize || size > MaxSize {
		return fmt.Errorf("size is %d: write %d to %d", size, MinSize, MaxSize)
	}
	return nil
}

// PNG returns a square image that is size pixels wide, or wider if the code would be unreadable at
// that size. Each module is a whole number of pixels wide, and the pixels that are left over widen
// the margin.
func (m Matrix) PNG(size int) ([]byte, error) {
	if err := CheckSize(size); err != nil {
		return nil, err
	}
	size = max(size, minScale*len(m))
	scale := size / len(m)
	margin := (size - scale*len(m)) / 2
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	for y, row := range m {
		top := margin + y*scale
		line := picture.Pix[top*size:][:size]
		for x := range scale * len(row) {
			if row[x/scale] {
				line[margin+x] = 1
			}
		}
		for repeat := 1; repeat < scale; repeat++ {
			copy(picture.Pix[(top+repeat)*size:], line)
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, picture)
	return out.Bytes(), err
}

// SVG returns a square drawing whose default width is size pixels. Like PNG, it raises a size that
// is too small to read.
func (m Matrix) SVG(size int) ([]byte, error) {
	if err := CheckSize(size); err != nil {
		return nil, err
	}
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" shape-rendering="crispEdges">`+
		`<rect width="%[2]d" height="%[2]d" fill="#fff"/><path d="`, max(size, minScale*len(m)), len(m))
	for y, row := range m {
		for x := 0; x < len(row); x++ {
			start := x
			for x < len(row) && row[x] {
				x++
			}
			if x > start {
				out = fmt.Appendf(out, "M%d %dh%dv1H%[1]dz", start, y, x-start)
			}
		}
	}
	return append(out, "\"/></svg>\n"...), nil
}
