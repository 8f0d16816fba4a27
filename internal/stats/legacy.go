package stats

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

// The table shortlink_clicks has the clicks that versions without a journal counted. Those versions go on
// using it during a rollout and after a rollback, so its rows stay there, and reports add them to the others.
// Unlike a timeline, it counts each click in one bucket of every span, and its span 0 is all time.

// maxListedLegacyRows is how many expired rows are looked for at a time.
const maxListedLegacyRows = 50_000

// addLegacy adds the clicks of some codes to a report.
func (d *database) addLegacy(ctx context.Context, tx *sql.Tx, report *reportBuilder, s scope, keys []string) error {
	const read = `SELECT span, start, dimension, value, clicks FROM shortlink_clicks WHERE domain = $2 AND namespace = $3 AND code %s`
	var span, start int64
	var dimension Dimension
	var c count
	return eachRow(ctx, tx, d.dialect.lookUp(read), args{jsonArray(keys), s.domain, s.namespace},
		args{&span, &start, &dimension, &c.value, &c.clicks}, func() error {
			c.dimension = idOf(dimension)
			if c.isPeople() && span == windows[AllTime].seconds() {
				report.noteClick(start)
			}
			for period, w := range windows {
				inWindow := span == w.seconds() && start >= w.from(report.now)
				if inWindow {
					report.addToSeries(Period(period), start, counts{c})
				}
				if Period(period) == AllTime && span == 0 || Period(period) != AllTime && inWindow {
					report.addToSums(Period(period), counts{c})
				}
			}
			return nil
		})
}

// addLegacyTotals calls add for each code that has clicks. Its last click is known only to the day.
func (d *database) addLegacyTotals(ctx context.Context, tx *sql.Tx, s scope, keys []string, add func(key string, total storedTotal)) error {
	const read = `
SELECT code, value, clicks, COALESCE((
	SELECT start FROM shortlink_clicks AS daily
	WHERE (daily.domain, daily.namespace, daily.code, daily.span) = (total.domain, total.namespace, total.code, 86400)
		AND daily.dimension = 'kind' AND daily.value = total.value
	ORDER BY start DESC LIMIT 1), 0)
FROM shortlink_clicks AS total
WHERE domain = $2 AND namespace = $3 AND code %s AND span = 0 AND start = 0 AND dimension = 'kind'`
	var key string
	var lastDay int64
	kind := count{dimension: kindID}
	return eachRow(ctx, tx, d.dialect.lookUp(read), args{jsonArray(keys), s.domain, s.namespace},
		args{&key, &kind.value, &kind.clicks, &lastDay}, func() error {
			var total storedTotal
			total.add(record{time: lastDay, counts: counts{kind}})
			add(key, total)
			return nil
		})
}

// legacyBucket identifies the rows of one code in one bucket of a known span.
type legacyBucket struct {
	Code
	start int64
}

// pruneLegacy deletes the buckets that are too old for any period. Looking for them can read a year of
// daily totals, so it does that at most once an hour.
func (d *database) pruneLegacy(ctx context.Context, now time.Time) error {
	if now.Sub(time.Unix(d.legacyPruned.Load(), 0)) < time.Hour {
		return nil
	}
	for _, period := range []Period{TwoHours, Day, Month, AllTime} {
		spared := Dimension("")
		if period == Month {
			spared = ByKind // the chart of AllTime needs the daily totals for a year
		}
		for more := true; more; {
			expired, err := d.expiredLegacyBuckets(ctx, windows[period], spared, now)
			if err == nil {
				err = d.deleteLegacyBuckets(ctx, windows[period], spared, expired)
			}
			if err != nil {
				return err
			}
			more = len(expired) > 0
		}
	}
	d.legacyPruned.Store(now.Unix())
	return nil
}

func (d *database) expiredLegacyBuckets(ctx context.Context, w window, spared Dimension, now time.Time) (expired []legacyBucket, err error) {
	// "+ 0" selects the index on the buckets' age.
	const list = `SELECT domain, namespace, code, start FROM shortlink_clicks WHERE span + 0 = $1 AND start + 0 < $2 AND dimension <> $3 LIMIT $4`
	err = d.run(ctx, "looking for clicks to prune", func() error {
		var b legacyBucket
		var pacer pace.Pacer
		seen := map[legacyBucket]bool{}
		return eachRow(ctx, d.db, list, args{w.seconds(), w.from(now), string(spared), maxListedLegacyRows},
			args{&b.Domain, &b.Namespace, &b.Key, &b.start}, func() error {
				if !seen[b] {
					seen[b], expired = true, append(expired, b)
				}
				pacer.Step()
				return nil
			})
	})
	return expired, err
}

func (d *database) deleteLegacyBuckets(ctx context.Context, w window, spared Dimension, buckets []legacyBucket) error {
	const remove = `DELETE FROM shortlink_clicks WHERE domain = $1 AND namespace = $2 AND code = $3 AND span = $4 AND start = $5 AND dimension <> $6`
	var pacer pace.Pacer
	for some := range slices.Chunk(buckets, codesPerPruning) {
		err := d.maintain(ctx, "pruning clicks", func(tx *sql.Tx) error {
			for _, b := range some {
				if _, err := tx.ExecContext(ctx, remove, b.Domain, b.Namespace, b.Key, w.seconds(), b.start, string(spared)); err != nil {
					return err
				}
				pacer.Step()
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
