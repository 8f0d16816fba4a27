package stats

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

// Row is a number of clicks on one code that fall into one time bucket and have the same value in one
// dimension.
type Row struct {
	Code      *Code
	Time      time.Time
	Dimension Dimension
	Value     string
	Clicks    int64
}

// Batch is a set of rows that is added in one transaction, and only once however often it is sent.
type Batch struct {
	// Writer identifies the sending process. Sequence increases with each of its batches, and stays the
	// same when a batch is retried.
	Writer   string
	Sequence int64
	Rows     []Row
}

// bucketed starts a statement that reads the rows in $1. It repeats each row for the four buckets that it
// counts towards: 5 minutes, an hour, a day, and all time (span 0).
const bucketed = `
WITH batch AS MATERIALIZED (
	SELECT value->>0 AS domain, value->>1 AS namespace, value->>2 AS code, CAST(value->>3 AS bigint) AS at,
		value->>4 AS dimension, value->>5 AS val, CAST(value->>6 AS bigint) AS clicks
	FROM %s),
spans (span) AS (VALUES (300), (3600), (86400), (0)),
bucketed AS (
	SELECT domain, namespace, code, span, COALESCE(at - at %% NULLIF(span, 0), 0) AS start, dimension, val, clicks
	FROM batch CROSS JOIN spans)`

// addClicks adds a batch to the counts. Each row also has a weight, by which trimValues ranks it. A value
// that is new to a full bucket starts at the lowest weight in that bucket plus its own clicks, as in the
// Space-Saving algorithm. Otherwise a value that gets a few clicks in every flush would be trimmed each
// time, however many they added up to.
const addClicks = bucketed + `,
summed AS (
	SELECT domain, namespace, code, span, start, dimension, val, SUM(clicks) AS clicks FROM bucketed
	GROUP BY domain, namespace, code, span, start, dimension, val)
INSERT INTO shortlink_clicks (domain, namespace, code, span, start, dimension, value, clicks, weight)
SELECT domain, namespace, code, span, start, dimension, val, clicks, clicks + CASE WHEN dimension IN ('referrer', 'country', 'target') THEN (
		SELECT CASE WHEN COUNT(*) >= $2 THEN MIN(weight) ELSE 0 END FROM shortlink_clicks AS kept
		WHERE (kept.domain, kept.namespace, kept.code, kept.span, kept.start, kept.dimension) =
			(summed.domain, summed.namespace, summed.code, summed.span, summed.start, summed.dimension)
	) ELSE 0 END
FROM summed WHERE true
ON CONFLICT (domain, namespace, code, span, start, dimension, value)
DO UPDATE SET clicks = shortlink_clicks.clicks + excluded.clicks, weight = shortlink_clicks.weight + excluded.clicks`

// trimValues keeps the $2 values with the highest weight in each bucket that the batch touched, and
// deletes the others. Their clicks still count in the totals, which are separate rows.
const trimValues = bucketed + `,
touched AS (SELECT DISTINCT domain, namespace, code, span, start, dimension FROM bucketed),
ranked AS (
	SELECT domain, namespace, code, span, start, dimension, value,
		ROW_NUMBER() OVER (PARTITION BY domain, namespace, code, span, start, dimension ORDER BY weight DESC, clicks DESC, value) AS place
	FROM touched JOIN shortlink_clicks USING (domain, namespace, code, span, start, dimension))
DELETE FROM shortlink_clicks WHERE (domain, namespace, code, span, start, dimension, value) IN (
	SELECT domain, namespace, code, span, start, dimension, value FROM ranked WHERE place > $2)`

// advanceWriter records a writer's latest sequence number. It changes no row if that batch was added
// before.
const advanceWriter = `
INSERT INTO shortlink_writers (writer, sequence, seen) VALUES ($1, $2, $3)
ON CONFLICT (writer) DO UPDATE SET sequence = excluded.sequence, seen = excluded.seen
WHERE shortlink_writers.sequence < excluded.sequence`

// Add adds a batch and advances its writer, in one transaction.
func (d *database) Add(ctx context.Context, batch Batch, now time.Time) error {
	return d.write(ctx, "adding clicks", func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, advanceWriter, batch.Writer, batch.Sequence, now.Unix())
		if err != nil {
			return err
		}
		if advanced, err := result.RowsAffected(); err != nil || advanced == 0 {
			return err
		}
		all := encode(batch.Rows, func(Row) bool { return true })
		if _, err := tx.ExecContext(ctx, fmt.Sprintf(addClicks, d.dialect.elements), all, MaxValues); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf(trimValues, d.dialect.elements), encode(batch.Rows, isOpenEnded), MaxValues)
		return err
	})
}

// isOpenEnded reports whether a row's dimension can have more than MaxValues values, so that adding the
// row may make trimming necessary.
func isOpenEnded(row Row) bool {
	return row.Dimension == ByReferrer && row.Value != Direct || row.Dimension == ByCountry || row.Dimension == ByTarget
}

// Prune deletes the buckets that are too old for any period, and the records of writers that have been
// gone for a month.
func (d *database) Prune(ctx context.Context, now time.Time) error {
	return d.write(ctx, "deleting old clicks", func(tx *sql.Tx) error {
		for _, period := range []Period{TwoHours, Day, Month, AllTime} {
			spared := Dimension("")
			if period == Month {
				spared = ByKind // the chart of AllTime needs the daily totals for a year
			}
			w := windows[period]
			_, err := tx.ExecContext(ctx, `DELETE FROM shortlink_clicks WHERE span + 0 = $1 AND start + 0 < $2 AND dimension <> $3`,
				w.seconds(), w.from(now), string(spared))
			if err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM shortlink_writers WHERE seen < $1`, windows[Month].from(now))
		return err
	})
}

func (d *database) write(ctx context.Context, doing string, work func(*sql.Tx) error) error {
	if err := d.Migrate(ctx); err != nil {
		return err
	}
	tx, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return d.wrapFailure(doing, err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if d.dialect.beginWrite != "" {
		_, err = tx.ExecContext(ctx, d.dialect.beginWrite)
	}
	if err == nil {
		err = work(tx)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		return d.wrapFailure(doing, err)
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// encode writes the rows that keep selects as a JSON array of arrays, which both databases can read as a
// table. That lets one statement take a batch of any length.
func encode(rows []Row, keep func(Row) bool) string {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	out := (*buffer)[:0]
	out = append(out, '[')
	for _, row := range rows {
		if !keep(row) {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = appendText(append(out, '['), row.Code.Domain, row.Code.Namespace, row.Code.Key)
		out = append(strconv.AppendInt(out, row.Time.Unix(), 10), ',')
		out = appendText(out, string(row.Dimension), row.Value)
		out = append(strconv.AppendInt(out, row.Clicks, 10), ']')
	}
	out = append(out, ']')
	*buffer = out
	return string(out)
}

// appendText appends each text as a JSON string followed by a comma. It replaces control characters and
// invalid UTF-8. PostgreSQL cannot store some of those, and one such value would make every retry of its
// batch fail.
func appendText(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(out, '"')
		for _, r := range text {
			switch {
			case r == '"', r == '\\':
				out = append(out, '\\')
			case r < ' ':
				r = utf8.RuneError
			}
			out = utf8.AppendRune(out, r)
		}
		out = append(out, '"', ',')
	}
	return out
}
