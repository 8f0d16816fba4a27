package main

import (
	"strings"
	"testing"
)

func TestARatioIsTheMedianOfItsRounds(t *testing.T) {
	b := &bench{figures: []figure{
		{name: "speed", unit: "µs", ours: []float64{10, 20, 5}, baseline: []float64{8, 18, 10}, against: "nginx", inverse: true},
		{name: "delay", unit: "ms", ours: []float64{3}, baseline: []float64{2}, against: "bare"},
		{name: "peak", unit: "MiB", ours: []float64{231}},
	}}
	var out strings.Builder
	if err := b.print(&out); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"speed 10 µs 10 nginx 0.90 0.80-2.00 in 3", "delay 3 ms 2 bare 1.50 one round", "peak 231 MiB"} {
		if got := strings.Join(strings.Fields(strings.Split(out.String(), "\n")[i+1]), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPercentiles(t *testing.T) {
	values := make([]float64, 200)
	for i := range values {
		values[i] = float64(200 - i)
	}
	if p50, p99 := percentile(values, 50), percentile(values, 99); p50 != 100 || p99 != 198 {
		t.Errorf("got %v and %v", p50, p99)
	}
}
