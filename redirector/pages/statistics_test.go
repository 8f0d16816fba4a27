package pages

import (
	"testing"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

func TestOnlyTargetsThatThePageShowsAreNamedInItsStatistics(t *testing.T) {
	var report stats.Report
	report[stats.Month] = stats.Summary{
		Clicks: map[stats.Kind]int64{stats.Person: 10},
		Top: map[stats.Dimension][]stats.Count{stats.ByTarget: {
			{Value: "https://example.com/withdrawn", Clicks: 7}, {Value: "https://example.com/b", Clicks: 3},
		}},
	}
	page := Info{
		Link:       Link{Target: "https://example.com/a", Others: []string{"https://example.com/b"}},
		Statistics: &Statistics{Report: &report, Period: stats.Month},
	}
	got := page.Breakdowns()[0].Shares
	if len(got) != 2 || got[0].Value != "example.com/b" || !got[1].Rest || got[1].Clicks != 7 {
		t.Errorf("got %+v", got)
	}
}
