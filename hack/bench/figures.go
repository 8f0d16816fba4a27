package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// figure is one measurement, together with the baseline that it is compared with.
type figure struct {
	name, unit string
	// ours and baseline have one value for each round. baseline is empty if there is nothing to compare with.
	ours, baseline []float64
	// against names the baseline, such as "nginx".
	against string
	// inverse reports the ratio as baseline/ours, which turns a cost into a relative speed.
	inverse bool
}

func (b *bench) report(f figure) {
	b.figures = append(b.figures, f)
	line := fmt.Sprintf("%s: %.4g %s", f.name, f.ours, f.unit)
	if len(f.baseline) > 0 {
		line += fmt.Sprintf("; %s: %.4g", f.against, f.baseline)
	}
	progress("  %s", line)
}

// ratios divides each value by the baseline of the same round, because a machine's speed drifts between rounds.
func (f figure) ratios() []float64 {
	ratios := make([]float64, len(f.ours))
	for i := range ratios {
		if ratios[i] = f.ours[i] / f.baseline[i]; f.inverse {
			ratios[i] = 1 / ratios[i]
		}
	}
	return ratios
}

func (b *bench) print(to io.Writer) error {
	if len(b.figures) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FIGURE\tSHORTLINK\tBASELINE\t\tRATIO\tRANGE")
	for _, f := range b.figures {
		if len(f.baseline) == 0 {
			fmt.Fprintf(table, "%s\t%.4g %s\t\t\t\t\n", f.name, median(f.ours), f.unit)
			continue
		}
		ratios, spread := f.ratios(), "one round"
		if len(ratios) > 1 {
			spread = fmt.Sprintf("%.2f-%.2f in %d", slices.Min(ratios), slices.Max(ratios), len(ratios))
		}
		fmt.Fprintf(table, "%s\t%.4g %s\t%.4g\t%s\t%.2f\t%s\n", f.name, median(f.ours), f.unit, median(f.baseline), f.against,
			median(ratios), spread)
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

// takeTurns runs the measurements one after another, rounds times, and returns one list of values for each measurement.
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
