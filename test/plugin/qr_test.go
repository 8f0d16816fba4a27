package plugin_test

import (
	"context"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

func scan(picture image.Image) string {
	GinkgoHelper()
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	Expect(err).NotTo(HaveOccurred())
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	Expect(err).NotTo(HaveOccurred())
	return result.GetText()
}

// screen renders text as an image, as a terminal with the given background and text colors would show it.
func screen(text string, background, foreground color.Color) image.Image {
	const scale = 4
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	picture := image.NewPaletted(image.Rect(0, 0, scale*len([]rune(lines[0])), 2*scale*len(lines)), color.Palette{background, foreground})
	for y := range picture.Rect.Dy() {
		line := []rune(lines[y/scale/2])
		for x := range picture.Rect.Dx() {
			if strings.ContainsRune([]string{"█▀", "█▄"}[y/scale%2], line[x/scale]) {
				picture.SetColorIndex(x, y, 1)
			}
		}
	}
	return picture
}

var _ = Describe("qr", func() {
	It("draws codes that a scanner reads, for a member of the namespace", func(ctx context.Context) {
		declare(ctx, "docs", "docs", harness.WithAliases("文"))
		printer, dir := member(ctx), GinkgoT().TempDir()
		Expect(scan(screen(printer.run(ctx, "qr", short("docs")).Out, color.White, color.Black))).To(Equal(short("docs")))
		Expect(scan(screen(printer.run(ctx, "qr", short("docs"), "--invert").Out, color.Black, color.White))).To(Equal(short("docs")))

		Expect(printer.run(ctx, "qr", "文", "--domain", domain.Name, "--file", filepath.Join(dir, "a.PNG"), "--size", "300")).To(succeedWith(BeEmpty()))
		file, err := os.Open(filepath.Join(dir, "a.PNG"))
		Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		picture, err := png.Decode(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(picture.Bounds().Dx()).To(Equal(300))
		Expect(scan(picture)).To(Equal(short("%E6%96%87")))

		Eventually(redirector.Visiting(short("docs.qr?format=svg"))).Should(HaveField("Body", printer.run(ctx, "qr", short("docs"), "-o", "svg").Out))
	})

	It("refuses a mistyped code, and warns of a link that does not redirect now", func(ctx context.Context) {
		declare(ctx, "off", "off", disabled)
		file := filepath.Join(GinkgoT().TempDir(), "a.svg")
		Expect(admin.run(ctx, "qr", short("of"), "--file", file)).To(failWith("gets no QR code"))
		Expect(file).NotTo(BeAnExistingFile())
		Expect(admin.run(ctx, "qr", short("off"), "--file", file+".gif")).To(failWith("does not tell the format"))
		Expect(admin.run(ctx, "qr", short("off"), "--size", "9999")).To(failWith("--size"))
		Expect(admin.run(ctx, "qr", short("off"))).To(And(HaveField("Status", 0), HaveField("Err", ContainSubstring("Warning: its link is disabled"))))
	})
})
