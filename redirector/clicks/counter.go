// Package clicks counts redirects in memory, and sends the counts to the statistics database in the
// background. Counting never waits for the database, and uses a bounded amount of memory however long the
// database is down.
package clicks

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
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

// Counter holds the clicks that the Flusher has not taken yet.
type Counter struct {
	mu       sync.Mutex
	counting *sheet
	// unstored is the number of clicks that are not yet in the database. It includes those that the
	// Flusher has taken and not yet stored, the first of which was made at firstTaken.
	unstored   int64
	firstTaken time.Time
	// flushEarly tells the Flusher not to wait for its interval, because half of a limit has been used.
	flushEarly chan struct{}

	dropped, withoutDetail prometheus.Counter
}

// NewCounter returns an empty Counter.
func NewCounter(registry prometheus.Registerer) *Counter {
	with := promauto.With(registry)
	c := &Counter{
		counting:   newSheet(0),
		flushEarly: make(chan struct{}, 1),
		dropped: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_dropped_total", Help: "Clicks that were not counted, because memory for them had run out.",
		}),
		withoutDetail: with.NewCounter(prometheus.CounterOpts{
			Name: "shortlink_clicks_without_detail_total", Help: "Clicks that were counted without some of their details, because memory was running out.",
		}),
	}
	gauge := func(name, help string, read func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			c.mu.Lock()
			defer c.mu.Unlock()
			return read()
		})
	}
	gauge("shortlink_click_tallies", "Counters in memory for the clicks since the last flush began: one for each code, and one for each of its details.",
		func() float64 { return float64(len(c.counting.tallies) + c.counting.detailCounts) })
	gauge("shortlink_clicks_unstored", "Clicks that are only in memory, and that a crash would lose.",
		func() float64 { return float64(c.unstored) })
	gauge("shortlink_clicks_unstored_age_seconds", "The age of the oldest click that is only in memory, or 0 if there is none.", c.unstoredSeconds)
	return c
}

// unstoredSeconds is called with the lock held.
func (c *Counter) unstoredSeconds() float64 {
	for _, first := range []time.Time{c.firstTaken, c.counting.first} {
		if !first.IsZero() {
			return time.Since(first).Seconds()
		}
	}
	return 0
}

func (c *Counter) unstoredClicks() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unstored
}

// Count counts a click.
func (c *Counter) Count(click *Click) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasHalfFull := c.counting.isHalfFull()
	switch c.counting.add(click) {
	case dropped:
		c.dropped.Inc()
		return
	case countedWithoutDetail:
		c.withoutDetail.Inc()
	case counted:
	}
	c.unstored++
	if !wasHalfFull && c.counting.isHalfFull() {
		select {
		case c.flushEarly <- struct{}{}:
		default:
		}
	}
}

// CountUnknown counts a person's request for a code that a domain does not have. It copies the key if it keeps it.
func (c *Counter) CountUnknown(domain, key string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counting.unknown.add(domain, key, now)
}

// take returns all that has been counted, and empties the counter.
func (c *Counter) take() *sheet {
	c.mu.Lock()
	size := len(c.counting.tallies)
	c.mu.Unlock()
	next := newSheet(size) // This can take a millisecond, so clicks must not wait for it.

	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.counting
	c.counting, c.firstTaken, taken.places = next, taken.first, nil
	return taken
}

// markStored records that clicks which were taken are now in the database, and whether they were the last.
func (c *Counter) markStored(clicks int64, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unstored -= clicks; last {
		c.firstTaken = time.Time{}
	}
}
