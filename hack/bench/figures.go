package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// figure is one measurement beside its baseline.
type figure struct {
	name, unit string
	// ours and baseline have one value for each round.
	ours, baseline []float64
	against        string
	// inverse makes the ratio baseline/ours, which turns a cost into a speed.
	inverse bool
	goal    goal
}

// goal bounds a ratio. A figure with the zero goal is only reported.
type goal struct{ atLeast, atMost float64 }

func (b *bench) report(f figure) {
	b.figures = append(b.figures, f)
	progress("  %s: %.4g %s; %s: %.4g", f.name, f.ours, f.unit, f.against, f.baseline)
}

// ratios compares each round with itself, since a machine's speed drifts.
func (f figure) ratios() []float64 {
	ratios := make([]float64, len(f.ours))
	for i := range ratios {
		if ratios[i] = f.ours[i] / f.baseline[i]; f.inverse {
			ratios[i] = 1 / ratios[i]
		}
	}
	return ratios
}

func (g goal) judge(ratio float64) string {
	text, reached := fmt.Sprintf("at most %.1f", g.atMost), ratio <= g.atMost
	switch {
	case g == goal{}:
		return ""
	case g.atLeast > 0:
		text, reached = fmt.Sprintf("at least %.1f", g.atLeast), ratio >= g.atLeast
	}
	if !reached {
		return text + ": MISSED"
	}
	return text
}

func (b *bench) print(to io.Writer) error {
	if len(b.figures) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FIGURE\tSHORTLINK\tBASELINE\t\tRATIO\tRANGE\tGOAL")
	for _, f := range b.figures {
		ratios, spread := f.ratios(), "one round"
		if len(ratios) > 1 {
			spread = fmt.Sprintf("%.2f-%.2f in %d", slices.Min(ratios), slices.Max(ratios), len(ratios))
		}
		fmt.Fprintf(table, "%s\t%.4g %s\t%.4g\t%s\t%.2f\t%s\t%s\n", f.name, median(f.ours), f.unit, median(f.baseline), f.against,
			median(ratios), spread, f.goal.judge(median(ratios)))
	}
	return table.Flush()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*p+99)/100-1]
}

// takeTurns runs each measurement once a round, and returns the values of each.
func takeTurns(rounds int, measurements ...func() (float64, error)) ([][]float64, error) {
	values := make([][]float64, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			value, err := measure()
			if err != nil {
				return nil, err
			}
			values[i] = append(values[i], value)
		}
	}
	return values, nil
}
