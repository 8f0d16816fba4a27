package stats

import (
	"context"
	"database/sql"
	"time"
)

// Total is all the clicks that a link has ever had.
type Total struct {
	// People counts the clicks of the kind Person, and Automated all others.
	People, Automated int64
	// LastClick is a person's, and LastAutomated anything else's. Each is the zero time if there was none.
	LastClick, LastAutomated time.Time
}

// storedTotal is a Total as the columns of shortlink_codes hold it.
type storedTotal struct{ people, automated, lastClick, lastAutomated int64 }

func (t *storedTotal) add(r record) {
	kinds, _ := r.counts.kinds()
	for _, c := range kinds {
		if c.isPeople() {
			t.merge(storedTotal{people: c.clicks, lastClick: r.time})
		} else {
			t.merge(storedTotal{automated: c.clicks, lastAutomated: r.time})
		}
	}
}

func (t *storedTotal) merge(other storedTotal) {
	t.people, t.automated = t.people+other.people, t.automated+other.automated
	t.lastClick, t.lastAutomated = max(t.lastClick, other.lastClick), max(t.lastAutomated, other.lastAutomated)
}

// Totals sums the clicks of many links. It reads no buckets, so its cost does not grow with their history.
func (d *database) Totals(ctx context.Context, links []Link) ([]Total, error) {
	keysIn := map[scope][]string{}
	for i := range links {
		for s, keys := range links[i].keys() {
			keysIn[s] = append(keysIn[s], keys...)
		}
	}
	stored := map[scope]map[string]storedTotal{}
	err := d.read(ctx, "reading totals", func(tx *sql.Tx) (err error) {
		for s, keys := range keysIn {
			if stored[s], err = d.totalsByKey(ctx, tx, s, keys); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	totals := make([]Total, len(links))
	for i := range links {
		var sum storedTotal
		for s, keys := range links[i].keys() {
			for _, key := range keys {
				sum.merge(stored[s][key])
			}
		}
		totals[i] = Total{People: sum.people, Automated: sum.automated, LastClick: timeOf(sum.lastClick), LastAutomated: timeOf(sum.lastAutomated)}
	}
	return totals, nil
}

func (d *database) totalsByKey(ctx context.Context, tx *sql.Tx, s scope, keys []string) (map[string]storedTotal, error) {
	const read = `SELECT code, people, automated, last_click, last_automated FROM shortlink_codes WHERE domain = $2 AND namespace = $3 AND code %s`
	totals := make(map[string]storedTotal, len(keys))
	add := func(key string, total storedTotal) {
		total.merge(totals[key])
		totals[key] = total
	}
	var key string
	var t storedTotal
	err := eachRow(ctx, tx, d.dialect.lookUp(read), args{jsonArray(keys), s.domain, s.namespace},
		args{&key, &t.people, &t.automated, &t.lastClick, &t.lastAutomated}, func() error {
			add(key, t)
			return nil
		})
	if err != nil {
		return nil, err
	}
	return totals, d.addLegacyTotals(ctx, tx, s, keys, add)
}
