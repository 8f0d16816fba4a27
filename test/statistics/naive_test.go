package statistics

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// naiveClick is one click, as a counter that keeps every click would have it.
type naiveClick struct {
	code    *stats.Code
	time    time.Time
	kind    stats.Kind
	details map[stats.Dimension]string
	// legacy is true if a release without a journal counted the click.
	legacy bool
}

func (c naiveClick) rows() []stats.Row {
	rows := []stats.Row{{Code: c.code, Time: c.time, Dimension: stats.ByKind, Value: string(c.kind), Clicks: 1}}
	for dimension, value := range c.details {
		rows = append(rows, stats.Row{Code: c.code, Time: c.time, Dimension: dimension, Value: value, Clicks: 1})
	}
	return rows
}

// knownTime is the click's time as exactly as it was stored.
func (c naiveClick) knownTime() time.Time {
	if c.legacy {
		return c.time.Truncate(24 * time.Hour)
	}
	return c.time
}

// storeAsLegacy writes a click as a release without a journal does.
func (c naiveClick) storeAsLegacy(ctx context.Context, db *sql.DB) {
	GinkgoHelper()
	for _, row := range c.rows() {
		for span, start := range map[int64]int64{0: 0, 300: c.time.Unix() / 300 * 300, 3600: c.time.Unix() / 3600 * 3600, 86400: c.time.Unix() / 86400 * 86400} {
			Expect(db.ExecContext(ctx, `INSERT INTO shortlink_clicks VALUES ($1, $2, $3, $4, $5, $6, $7, 1, 1)
				ON CONFLICT (domain, namespace, code, span, start, dimension, value) DO UPDATE SET clicks = shortlink_clicks.clicks + 1`,
				c.code.Domain, c.code.Namespace, c.code.Key, span, start, string(row.Dimension), row.Value)).Error().NotTo(HaveOccurred())
		}
	}
}

func clicksOf(link stats.Link, all []naiveClick) []naiveClick {
	return slices.DeleteFunc(slices.Clone(all), func(c naiveClick) bool {
		return c.code.Domain != link.Domain || c.code.Namespace != link.Namespace || !slices.Contains(link.Codes, c.code.Key)
	})
}

// naiveReport follows the table of periods in docs/statistics.md.
func naiveReport(clicks []naiveClick, now time.Time) *stats.Report {
	const day = 24 * time.Hour
	var report stats.Report
	for period, p := range map[stats.Period]struct {
		step  time.Duration
		steps int
	}{stats.TwoHours: {5 * time.Minute, 24}, stats.Day: {time.Hour, 24}, stats.Week: {day, 7}, stats.Month: {day, 30}, stats.AllTime: {day, 365}} {
		from := now.Truncate(p.step).Add(-time.Duration(p.steps-1) * p.step)
		summary := stats.Summary{Clicks: map[stats.Kind]int64{}, Top: map[stats.Dimension][]stats.Count{}, Step: p.step}
		for i := range p.steps {
			summary.Series = append(summary.Series, stats.Point{Start: from.Add(time.Duration(i) * p.step)})
		}
		for _, c := range clicks {
			if c.kind == stats.Person && !c.time.Before(from) {
				summary.Series[c.time.Sub(from)/p.step].Clicks++
			}
			if period != stats.AllTime && c.time.Before(from) {
				continue
			}
			summary.Clicks[c.kind]++
			for dimension, value := range c.details {
				top := summary.Top[dimension]
				if i := slices.IndexFunc(top, func(c stats.Count) bool { return c.Value == value }); i >= 0 {
					top[i].Clicks++
				} else {
					summary.Top[dimension] = append(top, stats.Count{Value: value, Clicks: 1})
				}
			}
		}
		for _, top := range summary.Top {
			slices.SortFunc(top, func(a, b stats.Count) int {
				return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Value, b.Value))
			})
		}
		if last := naiveTotal(clicks, now).LastClick; period == stats.AllTime || !last.Before(from) {
			summary.LastClick = last
		}
		report[period] = summary
	}
	return &report
}

func naiveTotal(clicks []naiveClick, now time.Time) (total stats.Total) {
	for _, c := range clicks {
		sum, last := &total.Automated, &total.LastAutomated
		if c.kind == stats.Person {
			sum, last = &total.People, &total.LastClick
		}
		*sum++
		forgotten := c.legacy && now.Truncate(24*time.Hour).Sub(c.knownTime()) >= 365*24*time.Hour
		if c.knownTime().After(*last) && !forgotten {
			*last = c.knownTime()
		}
	}
	return total
}

var _ = DescribeTable("Every report equals a naive count, as time passes", func(ctx context.Context, newDatabase func(context.Context) string) {
	random := rand.New(rand.NewPCG(12, 1))
	codes := []*stats.Code{
		{Domain: "default", Namespace: "docs", Key: "wiki"}, {Domain: "default", Namespace: "docs", Key: "w"}, {Domain: "default", Namespace: "docs", Key: "café"},
		{Domain: "default", Namespace: "shop", Key: "wiki"}, {Domain: "other", Namespace: "docs", Key: "wiki"},
	}
	links := []stats.Link{{Domain: "default", Namespace: "docs", Codes: []string{"wiki", "w", "wiki", "unused"}}}
	for _, c := range codes {
		links = append(links, stats.Link{Domain: c.Domain, Namespace: c.Namespace, Codes: []string{c.Key}})
	}
	upTo := func(spans ...time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(spans[random.IntN(len(spans))]))).Truncate(time.Second)
	}
	now := time.Date(2030, 1, 1, 23, 50, 0, 0, time.UTC)
	newClick := func() naiveClick {
		// Some clicks are late, as after an outage of the database.
		c := naiveClick{code: codes[random.IntN(len(codes))], time: now.Add(-upTo(time.Second, time.Minute, 3*time.Hour, 50*time.Hour)), kind: stats.Person}
		if random.IntN(4) == 0 {
			c.kind = []stats.Kind{stats.Bot, stats.Head, stats.Prefetch}[random.IntN(3)]
			return c
		}
		c.details = map[stats.Dimension]string{}
		for _, dimension := range []stats.Dimension{stats.ByReferrer, stats.ByBrowser, stats.ByPlatform, stats.ByCountry, stats.ByTarget} {
			if value := random.IntN(stats.MaxValues + 10); value < stats.MaxValues {
				c.details[dimension] = fmt.Sprint(value)
			}
		}
		return c
	}

	dsn := newDatabase(ctx)
	store, db := open(dsn), connect(dsn)
	Expect(store.Migrate(ctx)).To(Succeed())
	var clicks []naiveClick
	began := now
	for step := range 120 {
		now = now.Add(upTo(time.Minute, 20*time.Minute, 3*time.Hour, 30*time.Hour, 45*24*time.Hour))
		for writer := range 1 + random.IntN(3) {
			batch := stats.Batch{Writer: fmt.Sprint("writer-", writer), Sequence: int64(step + 1)}
			for range random.IntN(12) {
				c := newClick()
				if c.legacy = random.IntN(20) == 0; c.legacy {
					c.storeAsLegacy(ctx, db)
				} else {
					batch.Rows = append(batch.Rows, c.rows()...)
				}
				clicks = append(clicks, c)
			}
			for range 1 + random.IntN(2) {
				Expect(store.Add(ctx, batch, now)).To(Succeed())
			}
		}
		if random.IntN(3) == 0 {
			continue
		}
		Expect(newFolder(store, now).Fold(ctx)).To(Succeed())
		// The day of a legacy click is forgotten only by pruning.
		if random.IntN(2) == 0 || now.Sub(began) > 360*24*time.Hour {
			pruner := open(dsn) // A new one does not wait an hour before it prunes legacy rows again.
			Expect(errors.Join(pruner.Prune(ctx, now), pruner.Close())).To(Succeed())
		}
		totals, err := store.Totals(ctx, links)
		Expect(err).NotTo(HaveOccurred())
		for i, link := range links {
			Expect(store.Report(ctx, link, now)).To(Equal(naiveReport(clicksOf(link, clicks), now)), "step %d, %+v", step, link)
			Expect(totals[i]).To(Equal(naiveTotal(clicksOf(link, clicks), now)), "step %d, %+v", step, link)
		}
	}
	Expect(now.Sub(began)).To(BeNumerically(">", 400*24*time.Hour), "the run outlasts every period")
	Expect(number(ctx, db, fmt.Sprint("SELECT COUNT(*) FROM shortlink_clicks WHERE span = 300 AND start < ", now.Add(-50*24*time.Hour).Unix()))).To(BeZero())
}, harness.OnBothDatabases())
