package stats

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"slices"
	"strings"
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
	// Former has, for each namespace that some of the codes were transferred from, those codes.
	Former map[string][]string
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
	// LastClick is when a person last clicked in the period. It is the zero time if nobody did.
	LastClick time.Time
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

// keys yields each scope in which the link has clicks, with its codes there as they are stored, each once.
func (l *Link) keys() iter.Seq2[scope, []string] {
	in := func(namespace string, codes []string) (scope, []string) {
		keys := make([]string, len(codes))
		for i, c := range codes {
			keys[i] = storable(code.Key(c, l.Matching))
		}
		slices.Sort(keys)
		return scope{storable(l.Domain), storable(namespace)}, slices.Compact(keys)
	}
	return func(yield func(scope, []string) bool) {
		more := yield(in(l.Namespace, l.Codes))
		for namespace, codes := range l.Former {
			more = more && yield(in(namespace, codes))
		}
	}
}

// Report sums a link's clicks.
func (d *database) Report(ctx context.Context, link Link, now time.Time) (*Report, error) {
	builder := newReportBuilder(now)
	err := d.read(ctx, "reading clicks", func(tx *sql.Tx) error {
		for s, keys := range link.keys() {
			if err := d.addTimelines(ctx, tx, builder, s, keys); err != nil {
				return err
			}
			if err := d.addLegacy(ctx, tx, builder, s, keys); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return builder.finish(), nil
}

// addTimelines reads both tables in one statement, so that it sees each bucket once while pruning moves it.
func (d *database) addTimelines(ctx context.Context, tx *sql.Tx, report *reportBuilder, s scope, keys []string) error {
	const read = `
SELECT last_click, recent, (SELECT history FROM shortlink_histories WHERE (domain, namespace, code) = (c.domain, c.namespace, c.code))
FROM shortlink_codes AS c WHERE domain = $2 AND namespace = $3 AND code %s`
	var lastClick int64
	var recent, history sql.NullString
	var blob decoder
	var memory arena
	return eachRow(ctx, tx, d.dialect.lookUp(read), args{jsonArray(keys), s.domain, s.namespace},
		args{&lastClick, &recent, &history}, func() error {
			report.noteClick(lastClick)
			report.shrink()
			for _, text := range []string{recent.String, history.String} {
				for blob.open(text); blob.rest != ""; memory.reset() {
					report.addBucket(blob.bucket(&memory))
				}
				if blob.err != nil {
					return blob.err
				}
			}
			return nil
		})
}

// reportBuilder adds up buckets.
type reportBuilder struct {
	now       time.Time
	report    Report
	sums      [len(windows)][len(dimensions)]map[string]int64
	lastClick int64
}

func newReportBuilder(now time.Time) *reportBuilder {
	r := &reportBuilder{now: now}
	for period, w := range windows {
		series := make([]Point, w.buckets)
		for i := range series {
			series[i].Start = time.Unix(w.from(now)+int64(i)*w.seconds(), 0).UTC()
		}
		r.report[period] = Summary{Clicks: map[Kind]int64{}, Top: map[Dimension][]Count{}, Series: series, Step: w.span}
	}
	return r
}

func (r *reportBuilder) noteClick(at int64) { r.lastClick = max(r.lastClick, at) }

// addBucket counts a bucket in every period that it lies within.
func (r *reportBuilder) addBucket(b bucket) {
	for period, w := range windows {
		inWindow := b.span > 0 && b.span <= w.seconds() && b.start >= w.from(r.now)
		if inWindow {
			r.addToSeries(Period(period), b.start, b.counts)
		}
		if inWindow || Period(period) == AllTime {
			r.addToSums(Period(period), b.counts)
		}
	}
}

func (r *reportBuilder) addToSeries(period Period, start int64, all counts) {
	w := windows[period]
	kinds, _ := all.kinds()
	for _, c := range kinds {
		if c.isPeople() {
			// A replica whose clock runs ahead may have begun the next bucket.
			r.report[period].Series[min(int((start-w.from(r.now))/w.seconds()), w.buckets-1)].Clicks += c.clicks
		}
	}
}

func (r *reportBuilder) addToSums(period Period, all counts) {
	sums := &r.sums[period]
	for _, c := range all {
		if sums[c.dimension] == nil {
			sums[c.dimension] = map[string]int64{}
		}
		sums[c.dimension][c.value] += c.clicks
	}
}

// shrink drops the rarest values so far, and copies the others out of the rows that they were read from. So a
// link with many codes needs memory for only one of them at a time.
func (r *reportBuilder) shrink() {
	for period := range r.sums {
		for id, values := range r.sums[period] {
			if len(values) == 0 {
				continue
			}
			kept := map[string]int64{}
			for _, c := range mostClicked(values, 10*MaxValues) {
				kept[c.Value] = c.Clicks
			}
			r.sums[period][id] = kept
		}
	}
}

func (r *reportBuilder) finish() *Report {
	report := r.report
	for period := range report {
		summary := &report[period]
		if Period(period) == AllTime || r.lastClick >= windows[period].from(r.now) {
			summary.LastClick = timeOf(r.lastClick)
		}
		for id, values := range r.sums[period] {
			if dimensions[id] == ByKind {
				for kind, clicks := range values {
					summary.Clicks[Kind(strings.Clone(kind))] = clicks
				}
			} else if len(values) > 0 {
				summary.Top[dimensions[id]] = mostClicked(asText(values), MaxValues)
			}
		}
	}
	return &report
}

// asText makes values fit to show. A target that was cut short can end in part of a character.
func asText(values map[string]int64) map[string]int64 {
	texts := make(map[string]int64, len(values))
	for value, clicks := range values {
		texts[storable(value)] += clicks
	}
	return texts
}

// mostClicked copies the values that it returns, so that a cached report does not keep whole rows in memory.
func mostClicked(values map[string]int64, limit int) []Count {
	top := make([]Count, 0, len(values))
	for value, clicks := range values {
		top = append(top, Count{value, clicks})
	}
	slices.SortFunc(top, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Value, b.Value)) })
	top = slices.Clone(top[:min(len(top), limit)])
	for i := range top {
		top[i].Value = strings.Clone(top[i].Value)
	}
	return top
}
