package serve

import "testing"

func TestGCPercentAllowsAFixedAmountOfGarbageWithinItsBounds(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 20<<20 - 1: 200, 80<<20 - 1: 50, 1 << 30: 30} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
