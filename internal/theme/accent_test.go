package theme

import (
	"fmt"
	"math"
	"regexp"
	"testing"
)

func TestContrastIsThatOfWCAG(t *testing.T) {
	grey, _ := parse("#767676")
	if got := contrast(grey, white); math.Abs(got-4.54) > 0.01 || contrast(black, white) != 21 {
		t.Errorf("got %v and %v, want 4.54 and 21", got, contrast(black, white))
	}
}

func TestEveryColorIsMadeLegible(t *testing.T) {
	accent := regexp.MustCompile(`--accent:(#\w+)`)
	for n := range 1 << 12 {
		hex := fmt.Sprintf("#%03x", n)
		found := accent.FindAllStringSubmatch(Accent(hex), -1)
		light, _ := parse(found[0][1])
		dark, _ := parse(found[1][1])
		if min(contrast(light, lightTint), contrast(light, white), contrast(dark, darkTint)) < 4.5 {
			t.Fatalf("%s becomes %s", hex, Accent(hex))
		}
		if brand, _ := parse(hex); contrast(brand, lightTint) >= minContrast && light != brand {
			t.Fatalf("%s is legible, and becomes %s", hex, light)
		}
	}
}

func TestOnlyAHexColorReachesTheStyleSheet(t *testing.T) {
	for _, text := range []string{"", "red", "0a5", "#0a", "#0a5}", "#+0a5f1", "#0_0", "#00aa55ff"} {
		if got := Accent(text); got != "" {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
