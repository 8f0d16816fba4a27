package stats

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// Link identifies a link to Report by the codes whose clicks are summed.
type Link struct {
	Domain, Namespace string
	// Codes are the codes that the link is served under and the ones that it has retired, in any spelling.
	Codes    []string
	Matching v1.CodeMatching
}

// Report is a link's clicks, by Period.
type Report [len(windows)]Summary

// Summary is a link's clicks in one period.
type Summary struct {
	// Clicks is the total for each kind of click. Top and Series cover only Clicks[Person].
	Clicks map[Kind]int64
	// Top lists each dimension's values, the most clicked first. Their sum can be less than the total,
	// because unknown values and values too rare to keep are left out.
	Top map[Dimension][]Count
	// Series has one point for each Step of the period, oldest first. For AllTime it covers the last year.
	Series []Point
	Step   time.Duration
}

// Count is how many clicks had a value.
type Count struct {
	Value  string
	Clicks int64
}

// Point is the clicks in the step that begins at Start.
type Point struct {
	Start  time.Time
	Clicks int64
}

const readClicks = `
SELECT span, start, dimension, value, CAST(SUM(clicks) AS bigint) FROM shortlink_clicks
WHERE domain = $2 AND namespace = $3 AND code IN (SELECT listed.value->>0 FROM %s AS listed)
GROUP BY span, start, dimension, value`

// bucket is one stored row, summed over a link's codes.
type bucket struct {
	span, start int64
	dimension   Dimension
	Count
}

// Report sums a link's clicks.
func (d *database) Report(ctx context.Context, link Link, now time.Time) (*Report, error) {
	if err := d.Migrate(ctx); err != nil {
		return nil, err
	}
	buckets, err := d.read(ctx, link)
	if err != nil {
		return nil, d.wrapFailure("reading clicks", err)
	}
	var report Report
	for period := range report {
		report[period] = summarise(buckets, Period(period), now)
	}
	return &report, nil
}

func (d *database) read(ctx context.Context, link Link) ([]bucket, error) {
	keys := make([][1]string, len(link.Codes))
	for i, c := range link.Codes {
		keys[i][0] = code.Key(c, link.Matching)
	}
	listed, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	rows, err := d.db.QueryContext(ctx, fmt.Sprintf(readClicks, d.dialect.elements), string(listed), link.Domain, link.Namespace)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var buckets []bucket
	for rows.Next() {
		var b bucket
		if err := rows.Scan(&b.span, &b.start, &b.dimension, &b.Value, &b.Clicks); err != nil {
			return nil, err
		}
		buckets = append(buckets, b)
	}
	return buckets, rows.Err()
}

func summarise(buckets []bucket, period Period, now time.Time) Summary {
	w := windows[period]
	from := w.from(now)
	summary := Summary{Clicks: map[Kind]int64{}, Top: map[Dimension][]Count{}, Series: make([]Point, w.buckets), Step: w.span}
	for i := range summary.Series {
		summary.Series[i].Start = time.Unix(from+int64(i)*w.seconds(), 0).UTC()
	}

	sums := map[Dimension]map[string]int64{}
	for _, b := range buckets {
		inWindow := b.span == w.seconds() && b.start >= from
		if inWindow && b.dimension == ByKind && Kind(b.Value) == Person {
			// A replica whose clock runs ahead may have begun the next bucket.
			summary.Series[min(int((b.start-from)/b.span), w.buckets-1)].Clicks += b.Clicks
		}
		if period == AllTime && b.span == 0 || period != AllTime && inWindow {
			if sums[b.dimension] == nil {
				sums[b.dimension] = map[string]int64{}
			}
			sums[b.dimension][b.Value] += b.Clicks
		}
	}
	for dimension, values := range sums {
		for value, clicks := range values {
			if dimension == ByKind {
				summary.Clicks[Kind(value)] = clicks
			} else {
				summary.Top[dimension] = append(summary.Top[dimension], Count{value, clicks})
			}
		}
	}
	for dimension, counts := range summary.Top {
		slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Value, b.Value)) })
		summary.Top[dimension] = counts[:min(len(counts), MaxValues)]
	}
	return summary
}
