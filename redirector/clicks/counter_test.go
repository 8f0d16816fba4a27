package clicks

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

func clicksIn(s *sheet) (clicks int64) {
	for _, t := range s.tallies {
		clicks += t.clicks
	}
	return clicks
}

func TestDetailIsGivenUpBeforeTotals(t *testing.T) {
	for name, c := range map[string]struct{ codes, referrers, clicks, kept int }{
		"many referrers of one code":  {codes: 1, referrers: 10_000, clicks: 10_000, kept: maxDetailsPerTally},
		"many referrers of all codes": {codes: 100, referrers: 60_000, clicks: 60_000, kept: maxDetails},
		"many combinations":           {codes: 1601, referrers: 1000, clicks: 1_601_000, kept: maxDetailCounts},
	} {
		counter, codes, now := NewCounter(prometheus.NewRegistry()), make([]stats.Code, c.codes), time.Now()
		for i := range c.clicks {
			counter.Count(&Click{Code: &codes[i%c.codes], Time: now, Kind: stats.Person, Referrer: strconv.Itoa(i % c.referrers)})
		}
		taken, withoutDetail := counter.take(), int(testutil.ToFloat64(counter.withoutDetail))
		if total := int(clicksIn(taken)); total != c.clicks || taken.detailCounts != c.kept || withoutDetail != c.clicks-c.kept {
			t.Errorf("%s: %d clicks, %d details, %d without detail", name, total, taken.detailCounts, withoutDetail)
		}
	}
}

func TestMadeUpReferrersLeaveRoomForOtherDetails(t *testing.T) {
	counter, codes, now := NewCounter(prometheus.NewRegistry()), make([]stats.Code, 25), time.Now()
	for i := range 60_000 {
		counter.Count(&Click{Code: &codes[i%len(codes)], Time: now, Kind: stats.Person, Referrer: strconv.Itoa(i)})
	}
	counter.Count(&Click{Code: &codes[0], Time: now, Kind: stats.Person, Country: "DE"})
	taken := counter.take()
	if rows := taken.appendRows(nil, &taken.tallies[0]); rows[len(rows)-1].Value != "DE" {
		t.Errorf("the last of %d rows is %+v", len(rows), rows[len(rows)-1])
	}
}

func TestAClickIsUnstoredUntilItIsInTheDatabase(t *testing.T) {
	c, code := NewCounter(prometheus.NewRegistry()), &stats.Code{}
	clickAgo := func(age time.Duration) { c.Count(&Click{Code: code, Time: time.Now().Add(-age), Kind: stats.Bot}) }
	expect := func(clicks int64, hours float64) {
		t.Helper()
		if age := c.unstoredSeconds() / 3600; c.unstored != clicks || math.Round(age) != hours {
			t.Errorf("%d clicks of up to %.1f hours, want %d and %v", c.unstored, age, clicks, hours)
		}
	}
	expect(0, 0)
	clickAgo(3 * time.Hour)
	clickAgo(2 * time.Hour)
	c.take()
	clickAgo(time.Hour)
	expect(3, 3)
	c.markStored(1, false)
	expect(2, 3)
	c.markStored(1, true)
	expect(1, 1)
}

func TestClicksPastTheLastTallyAreDroppedAndReported(t *testing.T) {
	c, now := NewCounter(prometheus.NewRegistry()), time.Now()
	for range maxTallies + 3 {
		c.Count(&Click{Code: &stats.Code{}, Time: now, Kind: stats.Bot})
	}
	if tallies, dropped := len(c.take().tallies), testutil.ToFloat64(c.dropped); tallies != maxTallies || dropped != 3 || len(c.flushEarly) != 1 {
		t.Errorf("%d tallies, %v dropped, %d requests to flush early", tallies, dropped, len(c.flushEarly))
	}
}

func TestAWantedCodeOutlastsAFloodOfGuesses(t *testing.T) {
	c, now := NewCounter(prometheus.NewRegistry()), time.Now()
	for i := range 100_000 {
		if c.CountUnknown("default", strconv.Itoa(i), now); i%100 == 0 {
			c.CountUnknown("default", "payroll", now)
		}
	}
	codes := c.take().unknown.byDomain["default"]
	if wanted := codes["payroll"]; len(codes) > maxUnknownCodes || wanted == nil || *wanted < 1000-101_000/maxUnknownCodes || *wanted > 1000 {
		t.Errorf("%d codes are kept, and the wanted one has %v", len(codes), wanted)
	}
}

func TestARepeatedClickAllocatesNothing(t *testing.T) {
	c := NewCounter(prometheus.NewRegistry())
	click := &Click{Code: &stats.Code{}, Time: time.Now(), Kind: stats.Person, Referrer: "news.example"}
	if allocations := testing.AllocsPerRun(100, func() { c.Count(click) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
