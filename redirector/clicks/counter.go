// Package clicks counts redirects in memory, and sends the counts to the statistics database in the
// background. Counting never waits for the database, and uses a bounded amount of memory however long the
// database is down.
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

// Clicks on one code that have the same details are counted in one tally. Visitors can create any number
// of tallies, for instance by varying their referrer, so the number is limited. Details are given up
// first, and totals last.
const (
	// Past either of these limits, a click that needs a new tally is counted with only its code, time and
	// kind. Its referrer, browser, platform, country and target are left out.
	maxDistinctDetails = 50_000
	maxDetailedTallies = 300_000
	// Past this limit, a click that needs a new tally is dropped.
	maxTallies = 400_000
)

// Click is one redirect. Count copies the strings that it keeps, so they may point into a buffer that is
// reused.
type Click struct {
	Code *stats.Code
	Time time.Time
	Kind stats.Kind
	// The fields below are counted only for clicks of the kind Person. Each is empty if it is unknown.
	Agent    *visitor.Agent
	Referrer string
	Country  string
	// Target is the target that was chosen. It is set only if the link has several.
	Target string
}

// details is everything that is recorded about a click except its code. Tallies of different codes share
// one copy of equal details.
type details struct {
	// bucket is the click's Unix time, in units of stats.Resolution.
	bucket                    int64
	kind                      stats.Kind
	agent                     *visitor.Agent
	referrer, country, target string
}

type tallyKey struct {
	code *stats.Code
	*details
}

// tally is the number of clicks that have one code and the same details.
type tally struct {
	tallyKey
	clicks int64
}

// Counter holds the clicks that the Flusher has not taken yet.
type Counter struct {
	mu            sync.Mutex
	sharedDetails map[details]*details
	tallies       map[tallyKey]int64
	// unstored is the number of clicks that are not yet in the database. It includes those that the
	// Flusher has taken and not yet stored.
	unstored int64
	// flushEarly tells the Flusher not to wait for its interval, because half of a limit has been used.
	flushEarly chan struct{}

	dropped, withoutDetail prometheus.Counter
}

// NewCounter returns an empty Counter.
func NewCounter(registry prometheus.Registerer) *Counter {
	with := promauto.With(registry)
	c := &Counter{
		sharedDetails: map[details]*details{},
		tallies:       map[tallyKey]int64{},
		flushEarly:    make(chan struct{}, 1),
		dropped: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_dropped_total", Help: "Clicks that were not counted, because memory for them had run out.",
		}),
		withoutDetail: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_without_detail_total", Help: "Clicks that were counted only in the totals, because memory was running out.",
		}),
	}
	gauge := func(name, help string, read func() int64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("shortlink_click_tallies", "Distinct combinations of code and click details counted since the last flush began.", c.tallyCount)
	gauge("shortlink_clicks_unstored", "Clicks that are only in memory, and that a crash would lose.", c.unstoredClicks)
	return c
}

func (c *Counter) tallyCount() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int64(len(c.tallies))
}

func (c *Counter) unstoredClicks() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unstored
}

// Count counts a click.
func (c *Counter) Count(click *Click) {
	minimal := details{bucket: click.Time.Unix() / int64(stats.Resolution/time.Second), kind: click.Kind}
	full := minimal
	if click.Kind == stats.Person {
		full.agent, full.referrer, full.country = click.Agent, click.Referrer, click.Country
		full.target = click.Target[:min(len(click.Target), stats.MaxTargetBytes)]
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.add(click.Code, &full, len(c.sharedDetails) < maxDistinctDetails && len(c.tallies) < maxDetailedTallies):
	case !c.add(click.Code, &minimal, len(c.tallies) < maxTallies):
		c.dropped.Inc()
	case full != minimal:
		c.withoutDetail.Inc()
	}
}

// add counts a click, unless it needs a new tally and there is no room.
func (c *Counter) add(code *stats.Code, d *details, room bool) (added bool) {
	shared := c.sharedDetails[*d]
	if !room && c.tallies[tallyKey{code, shared}] == 0 {
		return false
	}
	if shared == nil {
		shared = &details{
			bucket: d.bucket, kind: d.kind, agent: d.agent,
			referrer: strings.Clone(d.referrer), country: strings.Clone(d.country), target: strings.Clone(d.target),
		}
		c.sharedDetails[*shared] = shared
	}
	before := len(c.tallies)
	c.tallies[tallyKey{code, shared}]++
	c.unstored++
	if n := len(c.tallies); n > before && (n == maxDetailedTallies/2 || len(c.sharedDetails) == maxDistinctDetails/2) {
		select {
		case c.flushEarly <- struct{}{}:
		default:
		}
	}
	return true
}

// take returns all tallies and empties the counter.
func (c *Counter) take() []tally {
	c.mu.Lock()
	counts := c.tallies
	c.tallies, c.sharedDetails = map[tallyKey]int64{}, map[details]*details{}
	c.mu.Unlock()

	taken := make([]tally, 0, len(counts))
	for key, clicks := range counts {
		taken = append(taken, tally{key, clicks})
	}
	return taken
}

// markStored records that tallies which were taken are now in the database.
func (c *Counter) markStored(tallies []tally) {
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
