package pages

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// maxShares is how many of a dimension's values get a row of their own.
const maxShares = 8

type period struct{ name, label string }

var periods = []period{
	stats.TwoHours: {"2h", "2 hours"},
	stats.Day:      {"day", "24 hours"},
	stats.Week:     {"week", "7 days"},
	stats.Month:    {"month", "30 days"},
	stats.AllTime:  {"all", "All time"},
}

// ParsePeriod reads an info page's period parameter. The default is the month.
func ParsePeriod(name string) (stats.Period, bool) {
	if name == "" {
		return stats.Month, true
	}
	i := slices.IndexFunc(periods, func(p period) bool { return p.name == name })
	return stats.Period(i), i >= 0
}

// Statistics is the part of an info page that shows clicks.
type Statistics struct {
	// Collected is false if the redirector has no database.
	Collected bool
	// Report is nil if the database did not answer in time. It was made at Time.
	Report *stats.Report
	Time   time.Time
	Period stats.Period
}

// Total is people's clicks in one period.
type Total struct {
	Name, Label string
	Clicks      int64
	Current     bool
}

// Totals returns the total of every period.
func (s *Statistics) Totals() []Total {
	totals := make([]Total, len(periods))
	for i, p := range periods {
		totals[i] = Total{p.name, p.label, s.Report[i].Clicks[stats.Person], stats.Period(i) == s.Period}
	}
	return totals
}

// Automated counts the period's requests that were not people's clicks.
func (s *Statistics) Automated() int64 {
	clicks := s.Report[s.Period].Clicks
	return clicks[stats.Bot] + clicks[stats.Prefetch] + clicks[stats.Head]
}

// Breakdown is the period's clicks by one dimension.
type Breakdown struct {
	Title  string
	Shares []Share
}

// Share is one value's part of the clicks.
type Share struct {
	stats.Count
	Percent float64
	// Rest marks the last row, which sums all the values that have no row of their own.
	Rest bool
}

// Breakdowns returns a breakdown for each dimension that has any counts.
func (p Info) Breakdowns() []Breakdown {
	summary := &p.Statistics.Report[p.Statistics.Period]
	var breakdowns []Breakdown
	add := func(title string, dimension stats.Dimension) {
		if len(summary.Top[dimension]) > 0 {
			breakdowns = append(breakdowns, Breakdown{title, shares(summary, dimension, summary.Top[dimension])})
		}
	}
	add("Referrers", stats.ByReferrer)
	add("Browsers", stats.ByBrowser)
	add("Platforms", stats.ByPlatform)
	add("Countries", stats.ByCountry)
	// The counts may hold targets that were withdrawn, or that a code had under another link.
	if shown := slices.DeleteFunc(slices.Clone(summary.Top[stats.ByTarget]), p.Link.hides); len(shown) > 0 {
		breakdowns = append(breakdowns, Breakdown{"Targets", shares(summary, stats.ByTarget, shown)})
	}
	return breakdowns
}

// hides reports whether a counted target is one that the page does not show.
func (l Link) hides(counted stats.Count) bool {
	return !slices.ContainsFunc(append([]string{l.Target}, l.Others...), func(shown string) bool {
		return shown[:min(len(shown), stats.MaxTargetBytes)] == counted.Value
	})
}

func shares(summary *stats.Summary, dimension stats.Dimension, top []stats.Count) []Share {
	total := summary.Clicks[stats.Person]
	percent := func(clicks int64) float64 { return 100 * float64(clicks) / float64(max(total, clicks, 1)) }
	var rows []Share
	rest := total
	for _, count := range top[:min(len(top), maxShares)] {
		if dimension == stats.ByReferrer && count.Value == stats.Direct {
			count.Value = "No referrer"
		}
		count.Value = clip(strings.TrimPrefix(count.Value, "https://"), 200)
		rows = append(rows, Share{Count: count, Percent: percent(count.Clicks)})
		rest -= count.Clicks
	}
	if rest > 0 {
		rows = append(rows, Share{stats.Count{Value: "Other or unknown", Clicks: rest}, percent(rest), true})
	}
	return rows
}

// Chart is the period's clicks over time.
type Chart struct {
	Title string
	// Top and Half are the clicks at the upper and middle grid lines.
	Top, Half int64
	// First, Middle and Last label the time axis.
	First, Middle, Last string
	// Bars leaves out the steps with no clicks.
	Bars []Bar
}

// Bar is one step of a Chart. Its position and size are percentages of the chart's area.
type Bar struct {
	Label               string
	Clicks              int64
	X, Y, Width, Height string
}

// Chart lays out the chart.
func (s *Statistics) Chart() Chart {
	summary := &s.Report[s.Period]
	title, layout := "Clicks a day", "2 Jan"
	switch {
	case s.Period == stats.AllTime:
		title, layout = "Clicks a day, over the last year", "2 Jan 2006"
	case summary.Step == time.Hour:
		title, layout = "Clicks an hour", "15:04"
	case summary.Step < time.Hour:
		title, layout = fmt.Sprintf("Clicks every %.0f minutes", summary.Step.Minutes()), "15:04"
	}
	series := summary.Series
	label := func(i int) string { return series[i].Start.UTC().Format(layout) }
	var peak int64
	for _, point := range series {
		peak = max(peak, point.Clicks)
	}
	half := roundUp((peak + 1) / 2)
	chart := Chart{Title: title, Top: 2 * half, Half: half, First: label(0), Middle: label(len(series) / 2), Last: label(len(series) - 1)}

	percent := func(value float64) string { return fmt.Sprintf("%.2f%%", value) }
	step := 100 / float64(len(series))
	for i, point := range series {
		if point.Clicks > 0 {
			height := max(1, 100*float64(point.Clicks)/float64(chart.Top)) // The minimum keeps one click among thousands visible.
			chart.Bars = append(chart.Bars, Bar{
				Label: label(i), Clicks: point.Clicks,
				X: percent((float64(i) + 0.14) * step), Y: percent(100 - height), Width: percent(0.72 * step), Height: percent(height),
			})
		}
	}
	return chart
}

// roundUp returns the least round number that is at least n, and at least 1.
func roundUp(n int64) int64 {
	unit := int64(1)
	for n/unit >= 10 {
		unit *= 10
	}
	if unit >= 10 && n/unit < 3 {
		unit /= 2
	}
	return max(1, (n+unit-1)/unit*unit)
}
