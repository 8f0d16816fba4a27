// Package clicks counts redirects in memory, and sends the counts to the
// statistics database in the background. Counting never waits for the database,
// and its memory is bounded however long that is away.
package clicks

import (
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

// Clicks on one code that are alike share a tally. Visitors can make theirs
// unlike, so as memory runs out, detail is given up first and totals last.
const (
	// Past either of these, a click that needs a new one has only a code, a time and a kind.
	maxLikenesses = 50_000
	maxDetailed   = 300_000
	// maxTallies is the tallies past which a click that needs a new one is dropped.
	maxTallies = 400_000
)

// Click is one redirect. Count keeps none of its strings.
type Click struct {
	Code *stats.Code
	Time time.Time
	Kind stats.Kind
	// The rest count only for people, and are empty where unknown.
	Agent    *visitor.Agent
	Referrer string
	Country  string
	// Target is set only if the link has several.
	Target string
}

// likeness is all that is kept of a click, but its code. Many codes share one.
type likeness struct {
	bucket                    int64
	kind                      stats.Kind
	agent                     *visitor.Agent
	referrer, country, target string
}

type group struct {
	code *stats.Code
	*likeness
}

type tally struct {
	group
	clicks int64
}

// Counter holds the clicks that have not been taken for sending.
type Counter struct {
	mu         sync.Mutex
	likenesses map[likeness]*likeness
	tallies    map[group]int64
	// unstored counts those too that were taken, until they are stored.
	unstored int64
	// crowded asks for a flush before its time.
	crowded chan struct{}

	dropped, blurred prometheus.Counter
}

// NewCounter returns an empty Counter.
func NewCounter(registry prometheus.Registerer) *Counter {
	with := promauto.With(registry)
	c := &Counter{
		likenesses: map[likeness]*likeness{},
		tallies:    map[group]int64{},
		crowded:    make(chan struct{}, 1),
		dropped: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_dropped_total", Help: "Clicks that were not counted, because memory for them had run out.",
		}),
		blurred: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_without_detail_total", Help: "Clicks that were counted only in the totals, because memory was running out.",
		}),
	}
	gauge := func(name, help string, read func() int64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			c.mu.Lock()
			defer c.mu.Unlock()
			return float64(read())
		})
	}
	gauge("shortlink_click_tallies", "Tallies of like clicks counted since the last flush began.", func() int64 { return int64(len(c.tallies)) })
	gauge("shortlink_clicks_unstored", "Clicks that are only in memory, and that a crash would lose.", func() int64 { return c.unstored })
	return c
}

// Count counts a click.
func (c *Counter) Count(click *Click) {
	plain := likeness{bucket: click.Time.Unix() / int64(stats.Resolution/time.Second), kind: click.Kind}
	like := plain
	if click.Kind == stats.Person {
		like.agent, like.referrer, like.country = click.Agent, click.Referrer, click.Country
		like.target = click.Target[:min(len(click.Target), stats.MaxTargetBytes)]
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.add(click.Code, &like, len(c.likenesses) < maxLikenesses && len(c.tallies) < maxDetailed):
	case !c.add(click.Code, &plain, len(c.tallies) < maxTallies):
		c.dropped.Inc()
	case like != plain:
		c.blurred.Inc()
	}
}

// add counts a click, unless it needs a new tally and there is no room.
func (c *Counter) add(code *stats.Code, like *likeness, room bool) (added bool) {
	shared := c.likenesses[*like]
	if !room && c.tallies[group{code, shared}] == 0 {
		return false
	}
	if shared == nil {
		shared = &likeness{
			bucket: like.bucket, kind: like.kind, agent: like.agent,
			referrer: strings.Clone(like.referrer), country: strings.Clone(like.country), target: strings.Clone(like.target),
		}
		c.likenesses[*shared] = shared
	}
	before := len(c.tallies)
	c.tallies[group{code, shared}]++
	c.unstored++
	if n := len(c.tallies); n > before && (n == maxDetailed/2 || len(c.likenesses) == maxLikenesses/2) {
		select {
		case c.crowded <- struct{}{}:
		default:
		}
	}
	return true
}

// take empties the counter.
func (c *Counter) take() []tally {
	c.mu.Lock()
	counts := c.tallies
	c.tallies, c.likenesses = map[group]int64{}, map[likeness]*likeness{}
	c.mu.Unlock()

	taken := make([]tally, 0, len(counts))
	for group, clicks := range counts {
		taken = append(taken, tally{group, clicks})
	}
	return taken
}

// stored notes that tallies are in the database.
func (c *Counter) stored(tallies []tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unstored -= clicksIn(tallies)
}

func clicksIn(tallies []tally) (clicks int64) {
	for _, t := range tallies {
		clicks += t.clicks
	}
	return clicks
}

// appendRows appends one row for each dimension in which the tally has a value.
func (t *tally) appendRows(rows []stats.Row) []stats.Row {
	at := time.Unix(t.bucket*int64(stats.Resolution/time.Second), 0)
	add := func(dimension stats.Dimension, value string) {
		if value != "" {
			rows = append(rows, stats.Row{Code: t.code, Time: at, Dimension: dimension, Value: value, Clicks: t.clicks})
		}
	}
	add(stats.ByKind, string(t.kind))
	add(stats.ByReferrer, t.referrer)
	add(stats.ByCountry, t.country)
	add(stats.ByTarget, t.target)
	if t.agent != nil {
		add(stats.ByBrowser, t.agent.Browser)
		add(stats.ByPlatform, string(t.agent.Platform))
	}
	return rows
}
