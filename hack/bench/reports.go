package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// reports compares the time to read clicks from a year of data with the time that it takes with a day's.
func (b *bench) reports(ctx context.Context) error {
	links := linksOf(catalog(smallSize))
	for i := range links {
		links[i].Namespace = team(0)
	}
	for _, kind := range []databaseKind{postgreSQL, sqlite} {
		if err := b.reportsIn(ctx, kind, links); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) reportsIn(ctx context.Context, kind databaseKind, links []stats.Link) error {
	now := time.Now()
	var measurements []func() (float64, error)
	var yearBytes int64
	for _, days := range []int{365, 1} {
		dsn, store, err := b.newStore(ctx, kind)
		if err != nil {
			return err
		}
		defer store.Close()
		if err := fill(ctx, store, links, days, now); err != nil {
			return err
		}
		size, err := databaseBytes(ctx, dsn)
		if err != nil {
			return err
		}
		yearBytes = max(yearBytes, size)
		measurements = append(measurements,
			milliseconds(func() error { _, err := store.Report(ctx, links[0], now); return err }),
			milliseconds(func() error { _, err := store.Totals(ctx, links); return err }))
	}
	values, err := takeTurns(3*b.rounds, measurements...)
	if err != nil {
		return err
	}
	b.report(figure{name: fmt.Sprint(kind, ": the busiest link's report, after a year"), unit: "ms", ours: values[0], baseline: values[2], against: "after a day"})
	b.report(figure{name: fmt.Sprint(kind, ": the totals of 10000 links, after a year"), unit: "ms", ours: values[1], baseline: values[3], against: "after a day"})
	b.report(figure{name: fmt.Sprint(kind, ": size on disk for each link, after a year"), unit: "B", ours: []float64{float64(yearBytes) / smallSize}})
	return nil
}

func milliseconds(work func() error) func() (float64, error) {
	return func() (float64, error) {
		started := time.Now()
		err := work()
		return time.Since(started).Seconds() * 1000, err
	}
}

// fill gives every link a click on each of the last days. The first link also gets so many that all its buckets are full.
func fill(ctx context.Context, store *stats.Store, links []stats.Link, days int, now time.Time) error {
	codes := make([]stats.Code, len(links))
	for i, link := range links {
		codes[i] = stats.Code{Domain: link.Domain, Namespace: link.Namespace, Key: link.Codes[0]}
	}
	var rows []stats.Row
	click := func(code *stats.Code, at time.Time, n int) {
		for _, row := range []stats.Row{
			{Dimension: stats.ByKind, Value: string(stats.Person)}, {Dimension: stats.ByReferrer, Value: referrers[n%len(referrers)]},
			{Dimension: stats.ByCountry, Value: countries[n%len(countries)]}, {Dimension: stats.ByBrowser, Value: "Firefox"}, {Dimension: stats.ByPlatform, Value: "Linux"},
		} {
			row.Code, row.Time, row.Clicks = code, at, 1
			rows = append(rows, row)
		}
	}
	for age := days - 1; age >= 0; age-- {
		at := now.Add(-time.Duration(age) * 24 * time.Hour)
		rows = rows[:0]
		for i := range codes {
			click(&codes[i], at, i+age)
		}
		for step := range 24 * 12 {
			for n := 0; n < 100 && (step == 0 || age == 0); n++ {
				click(&codes[0], at.Add(-time.Duration(step)*stats.Resolution), age+step+n)
			}
		}
		if err := store.Add(ctx, stats.Batch{Writer: "bench", Sequence: int64(days - age), Rows: rows}, at); err != nil {
			return err
		}
		if age%183 == 0 {
			if err := errors.Join(fold(ctx, store), store.Prune(ctx, at)); err != nil {
				return err
			}
		}
	}
	return nil
}

var referrers, countries = numbered("news-%d.example.org", 500), numbered("%02d", 50)

func numbered(format string, n int) []string {
	var names []string
	for i := range n {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}
