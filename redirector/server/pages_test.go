package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/redirector/index"
)

// expect checks an answer's status, and that its body has each text, or lacks one that starts with "!".
func (f fixture) expect(t *testing.T, uri string, statusCode int, texts ...string) {
	t.Helper()
	ctx := get(uri)
	f.answer(ctx)
	if got := ctx.Response.StatusCode(); got != statusCode {
		t.Errorf("%s: got %d, want %d", uri, got, statusCode)
	}
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(ctx.Response.String(), text) == unwanted {
			t.Errorf("%s: the answer has %q: %v", uri, text, unwanted)
		}
	}
}

func withStatistics(read reporter) fixture {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com", InfoPages: v1.InfoPagesStatistics})
	f.grant("wiki", v1.ShortLinkSpec{Target: "https://example.com/wiki"})
	if read != nil {
		f.reports = newReports(read, f.options)
	}
	return f
}

func someClicks(_ context.Context, _ stats.Link, now time.Time) (*stats.Report, error) {
	var report stats.Report
	for i := range report {
		report[i] = stats.Summary{
			Clicks: map[stats.Kind]int64{stats.Person: 1234}, Series: []stats.Point{{Start: now, Clicks: 1234}}, Step: time.Hour,
			Top: map[stats.Dimension][]stats.Count{stats.ByTarget: {{Value: "https://example.com/secret", Clicks: 1000}}},
		}
	}
	return &report, nil
}

func TestAnInactiveLinksTargetIsHiddenEverywhere(t *testing.T) {
	past, future := metav1.NewTime(time.Unix(0, 0)), metav1.NewTime(time.Now().Add(time.Hour))
	for status, spec := range map[string]v1.ShortLinkSpec{
		"Switched off": {Disabled: true}, "Not active yet": {StartTime: &future}, "Expired": {ExpirationTime: &past, FallbackTarget: "https://example.com/closed"},
	} {
		f := withStatistics(someClicks)
		spec.Target, spec.Listed, spec.Variants = "https://example.com/secret", true, []v1.Variant{{Percent: 1, Target: "https://example.com/secret-b"}}
		f.grant("launch", spec)
		f.expect(t, "/info/launch", 200, status, "1,234", "!secret")
		f.expect(t, "/", 200, "launch", status, "!secret")
		f.expect(t, "/?q=secret", 200, "!launch")
		f.expect(t, "/launch.qr", 200, "image/png")
	}
	f := withStatistics(someClicks)
	f.grant("launch", v1.ShortLinkSpec{Target: "https://example.com/secret", Listed: true})
	f.expect(t, "/info/launch", 200, "Active", "<bdi>example.com/secret", "Other or unknown", ">234<")
	f.expect(t, "/?q=SECRET+laun", 200, "/info/launch")
}

func TestTheDirectoryHasOnlyServedListedLinks(t *testing.T) {
	f := catalog()
	listed := v1.ShortLinkSpec{Target: "https://example.com/", Listed: true, Domain: "default"}
	f.link("forger", "wiki", listed)
	f.link("unclaimed", "unclaimed", listed)
	f.grant("refused", v1.ShortLinkSpec{Target: "slack://open", Listed: true})
	f.expect(t, "/", 200, "No links are listed")

	f.claim("shown", "shown", v1.OriginDeclared)
	link := &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: "docs", Name: "shown"}, Spec: listed, Status: v1.ShortLinkStatus{Code: "shown"}}
	first := index.NewLink(link)
	f.index.Load().ChangeLink(nil, first)
	f.expect(t, "/", 200, "/info/shown")
	link.Spec.Description = "Édité"
	second := index.NewLink(link)
	f.index.Load().ChangeLink(first, second)
	f.expect(t, "/?q=e%CC%81dit", 200, "Édité")
	f.index.Load().ChangeLink(second, nil)
	f.expect(t, "/", 200, "No links are listed")
}

func TestTheDirectoryPagesUnderAPathPrefix(t *testing.T) {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com/go"})
	for i := range 100 {
		f.grant(fmt.Sprintf("c%03d", i), v1.ShortLinkSpec{Target: "https://example.com/", Listed: true})
	}
	f.expect(t, "/go?q=c0", 200, `"/go/c000"`, `"/go/info/c049"`, "!c050", `"/go/?page=2&amp;q=c0"`, "!Previous")
	f.expect(t, "/go/?page=2", 200, "!c049", "c050", "c099", "Previous", "!Next")
	f.expect(t, "/go/?page=3", 200, "ends before this page")
	f.expect(t, "/go/c001+", 200, `"/go/c001.qr?format=svg"`, "!Clicks")
	f.expect(t, "/robots.txt", 200, "Disallow: /go/info/\n")
	f.expect(t, "/info/c001", 404)
}

func TestADomainMaySwitchInfoPagesOff(t *testing.T) {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com", InfoPages: v1.InfoPagesDisabled})
	f.grant("wiki", v1.ShortLinkSpec{Target: "https://example.com/", Listed: true})
	f.expect(t, "/info/wiki", 404, "No info pages")
	f.expect(t, "/wiki+", 404, "No info pages")
	f.expect(t, "/", 200, "wiki", "!/info/")
	f.expect(t, "/wiki.qr", 200)
}

func TestRetiringANeighboursCodeDoesNotShowItsClicks(t *testing.T) {
	var asked []string
	f := withStatistics(func(ctx context.Context, link stats.Link, now time.Time) (*stats.Report, error) {
		asked = link.Codes
		return someClicks(ctx, link, now)
	})
	f.grant("nosy", v1.ShortLinkSpec{Target: "https://example.com/", RetiredCodes: []string{"wiki", "old"}})
	if f.expect(t, "/nosy+", 200); !slices.Equal(asked, []string{"nosy", "old"}) {
		t.Errorf("the page sums %q", asked)
	}
}

func TestADatabaseInTroubleCostsOnlyTheStatistics(t *testing.T) {
	withStatistics(nil).expect(t, "/wiki+", 200, "no statistics database")
	withStatistics(nil).expect(t, "/wiki+?period=year", 400)
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int32
		release := make(chan struct{})
		defer close(release)
		f := withStatistics(func(context.Context, stats.Link, time.Time) (*stats.Report, error) {
			queries.Add(1)
			<-release
			return nil, errors.New("down")
		})
		var visitors sync.WaitGroup
		for range 200 {
			visitors.Go(func() { f.expect(t, "/wiki+", 200, "/wiki.qr", "Statistics are unavailable") })
			synctest.Wait()
		}
		if visitors.Wait(); queries.Load() > maxReportQueries {
			t.Errorf("%d queries at once", queries.Load())
		}
	})
}

func TestAReportIsReusedAndBridgesAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queries := 0
		f := withStatistics(func(ctx context.Context, link stats.Link, now time.Time) (*stats.Report, error) {
			if queries++; queries > 1 {
				return nil, errors.New("down")
			}
			return someClicks(ctx, link, now)
		})
		clock := clocktesting.NewFakeClock(time.Now())
		f.reports.clock = clock
		for _, step := range []struct {
			after   time.Duration
			queries int
			text    string
		}{{0, 1, "1,234"}, {0, 1, "1,234"}, {reportFresh, 2, "1,234"}, {reportStale, 3, "Statistics are unavailable"}} {
			clock.Step(step.after)
			if f.expect(t, "/wiki+", 200, step.text); queries != step.queries {
				t.Errorf("%d queries, want %d", queries, step.queries)
			}
		}
	})
}

func TestBusyWorkersShedPagesAndNoRedirect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := catalog()
		f.expect(t, "/wiki.qr", 200)
		for range pageWorkers() {
			f.workers.acquire(PageWait)
		}
		start := time.Now()
		var waiting sync.WaitGroup
		for range MaxWaitingPages {
			waiting.Go(func() { f.expect(t, "/wiki+", 503, "Retry-After: 1") })
		}
		synctest.Wait()
		for _, uri := range []string{"/", "/info/wiki", "/wiki.qr?size=100"} {
			f.expect(t, uri, 503, "Retry-After: 1", "no-store")
		}
		f.expect(t, "/wiki", 302)
		f.expect(t, "/wiki.qr", 200)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("requests beyond the queue waited %s", waited)
		}
		waiting.Wait()
		f.workers.release()
		f.expect(t, "/wiki+", 200)
	})
}

func TestAWorkerPausesTwiceAsLongAsItWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newSemaphore(1, 1)
		g.acquire(0)
		g.releaseAfterPause(time.Now().Add(-10 * time.Millisecond))
		if g.acquire(19*time.Millisecond) || !g.acquire(2*time.Millisecond) {
			t.Error("the worker was not free again after 20 ms")
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for i := range 3 * cacheEntries {
		c.put(i, i)
	}
	if _, found := c.get(3*cacheEntries - 1); !found || len(c.entries) != cacheEntries {
		t.Errorf("%d entries, the newest among them: %v", len(c.entries), found)
	}
}

func BenchmarkFruitlessSearchOf100000Links(b *testing.B) {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com"})
	for i := range 100000 {
		c := fmt.Sprintf("c%06d", i)
		f.grant(c, v1.ShortLinkSpec{Target: "https://example.com/" + c, Description: "The page called " + c, Listed: true})
	}
	f.handle(get("/"))
	for b.Loop() {
		f.handle(get("/?q=nothing"))
	}
}
