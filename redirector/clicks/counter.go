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

// Clicks that are alike share a tally. Visitors can make theirs unlike, so as
// the tallies run out, detail is given up first and totals last.
const (
	// maxDetailed is the tallies past which a new one has only a code, a time and a kind.
	maxDetailed = 50_000
	// maxTallies is the tallies past which a click that needs a new one is dropped.
	maxTallies = 200_000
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

// likeness is what clicks must share to share a tally.
type likeness struct {
	code                      *stats.Code
	bucket                    int64
	kind                      stats.Kind
	agent                     *visitor.Agent
	referrer, country, target string
}

type tally struct {
	likeness
	clicks int64
}

// Counter holds the clicks that have not been taken for sending.
type Counter struct {
	mu      sync.Mutex
	places  map[likeness]int32
	tallies []tally
	// crowded asks for a flush before its time.
	crowded chan struct{}

	dropped, blurred prometheus.Counter
}

// NewCounter returns an empty Counter.
func NewCounter(registry prometheus.Registerer) *Counter {
	with := promauto.With(registry)
	c := &Counter{
		places:  map[likeness]int32{},
		crowded: make(chan struct{}, 1),
		dropped: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_dropped_total", Help: "Clicks that were not counted, because memory for them had run out.",
		}),
		blurred: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_without_detail_total", Help: "Clicks that were counted only in the totals, because memory was running out.",
		}),
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_click_tallies", Help: "Tallies of like clicks counted since the last flush began.",
	}, func() float64 {
		c.mu.Lock()
		defer c.mu.Unlock()
		return float64(len(c.tallies))
	})
	return c
}

// Count counts a click.
func (c *Counter) Count(click *Click) {
	plain := likeness{code: click.Code, bucket: click.Time.Unix() / int64(stats.Resolution/time.Second), kind: click.Kind}
	like := plain
	if click.Kind == stats.Person {
		like.agent, like.referrer, like.country = click.Agent, click.Referrer, click.Country
		like.target = click.Target[:min(len(click.Target), stats.MaxTargetBytes)]
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	place, found := c.places[like]
	blur := !found && like != plain && len(c.tallies) >= maxDetailed
	if blur {
		like = plain
		place, found = c.places[like]
	}
	switch {
	case found:
		c.tallies[place].clicks++
	case len(c.tallies) < maxTallies:
		c.open(like)
	default:
		c.dropped.Inc()
		return
	}
	if blur {
		c.blurred.Inc()
	}
}

func (c *Counter) open(like likeness) {
	like.referrer, like.country, like.target = strings.Clone(like.referrer), strings.Clone(like.country), strings.Clone(like.target)
	c.places[like] = int32(len(c.tallies)) //nolint:gosec // at most maxTallies
	c.tallies = append(c.tallies, tally{likeness: like, clicks: 1})
	if len(c.tallies) == maxDetailed/2 {
		select {
		case c.crowded <- struct{}{}:
		default:
		}
	}
}

// take empties the counter.
func (c *Counter) take() []tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.tallies
	c.tallies, c.places = nil, map[likeness]int32{}
	return taken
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
