package clicks

import (
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

func TestDetailIsGivenUpBeforeTotals(t *testing.T) {
	const n = 1_000_000
	c, code, now := NewCounter(prometheus.NewRegistry()), &stats.Code{Key: "wiki"}, time.Now()
	for i := range n {
		c.Count(&Click{Code: code, Time: now, Kind: stats.Person, Referrer: strconv.Itoa(i)})
	}
	tallies := c.take()
	total := clicksIn(tallies)
	if withoutDetail := testutil.ToFloat64(c.withoutDetail); total != n || len(tallies) != maxDistinctDetails+1 || withoutDetail != n-maxDistinctDetails {
		t.Errorf("%d clicks in %d tallies, %v without detail", total, len(tallies), withoutDetail)
	}
}

func TestDetailOnManyCodesIsGivenUpToo(t *testing.T) {
	c, now := NewCounter(prometheus.NewRegistry()), time.Now()
	for range maxDetailedTallies + 3 {
		c.Count(&Click{Code: &stats.Code{}, Time: now, Kind: stats.Person, Referrer: "news.example"})
	}
	if total, withoutDetail := clicksIn(c.take()), testutil.ToFloat64(c.withoutDetail); total != maxDetailedTallies+3 || withoutDetail != 3 {
		t.Errorf("%d clicks, %v without detail", total, withoutDetail)
	}
}

func TestAClickIsUnstoredUntilItIsInTheDatabase(t *testing.T) {
	c := NewCounter(prometheus.NewRegistry())
	click := &Click{Code: &stats.Code{}, Time: time.Now(), Kind: stats.Bot}
	c.Count(click)
	c.Count(click)
	taken := c.take()
	c.Count(click)
	sending := c.unstored
	if c.markStored(taken); sending != 3 || c.unstored != 1 {
		t.Errorf("%d while sending, and %d afterwards", sending, c.unstored)
	}
}

func TestClicksPastTheLastTallyAreDroppedAndReported(t *testing.T) {
	c, now := NewCounter(prometheus.NewRegistry()), time.Now()
	for range maxTallies + 3 {
		c.Count(&Click{Code: &stats.Code{}, Time: now, Kind: stats.Bot})
	}
	if tallies, dropped := len(c.take()), testutil.ToFloat64(c.dropped); tallies != maxTallies || dropped != 3 {
		t.Errorf("%d tallies, %v dropped", tallies, dropped)
	}
}

func TestARepeatedClickAllocatesNothing(t *testing.T) {
	c := NewCounter(prometheus.NewRegistry())
	click := &Click{Code: &stats.Code{}, Time: time.Now(), Kind: stats.Person, Referrer: "news.example"}
	if allocations := testing.AllocsPerRun(100, func() { c.Count(click) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
