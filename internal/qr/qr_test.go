package qr

import (
	"bytes"
	"image/png"
	"strings"
	"testing"
)

func TestTextFitsUpToTheLimit(t *testing.T) {
	for length, fits := range map[int]bool{0: false, 1: true, MaxBytes: true, MaxBytes + 1: false} {
		if _, err := Encode(strings.Repeat("x", length)); (err == nil) != fits {
			t.Errorf("%d bytes: %v", length, err)
		}
	}
}

func TestAPNGHasTheSizeAskedForUnlessThatIsUnreadable(t *testing.T) {
	m, err := Encode("https://go.example.com/handbook") // version 3: 29 modules
	if err != nil || len(m) != 29+2*QuietZone || m[QuietZone-1][QuietZone-1] || !m[QuietZone][QuietZone] {
		t.Fatalf("got %d modules, %v", len(m), err)
	}
	for size, want := range map[int]int{MinSize: 74, 75: 75, DefaultSize: DefaultSize, MaxSize: MaxSize} {
		content, err := m.PNG(size)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := png.DecodeConfig(bytes.NewReader(content)); err != nil || got.Width != want || got.Height != want {
			t.Errorf("size %d: got %d by %d, %v", size, got.Width, got.Height, err)
		}
	}
	for _, size := range []int{-1, MinSize - 1, MaxSize + 1} {
		_, pngErr := m.PNG(size)
		if _, svgErr := m.SVG(size); pngErr == nil || svgErr == nil {
			t.Errorf("size %d: got %v and %v", size, pngErr, svgErr)
		}
	}
}
