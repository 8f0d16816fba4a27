package upgrade_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	"google.golang.org/api/urlshortener/v1"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// person is a kind of visitor, with the values that their clicks are counted under.
type person struct {
	userAgent, referrer, country string
	browser, platform            string
	// clicks is how many they make on each code, on each replica, in each stage.
	clicks int64
}

var people = []person{
	{firefox, "news.example.org", "DE", "Firefox", "Linux", 3},
	{iPhone, "chat.example.org", "JP", "Safari", "iOS", 2},
}

// counts are a link's clicks in one period, by a label such as "total" or "country DE".
type counts map[string]int64

// countedLink is a link that only this file visits, so that its counts are known exactly.
type countedLink struct {
	// urls are the short URLs that are clicked. The first is also used to read the counts.
	urls []string
	// all is every click. withoutJournal is those counted by a release that has no journal, which can read no others.
	all, withoutJournal counts
}

// automated labels the clicks by bots, which only the info page shows.
const automated = "automated"

func newCountedLink(urls ...string) *countedLink {
	return &countedLink{urls: urls, all: counts{}, withoutJournal: counts{}}
}

// seenBy returns the counts that a replica must report.
func (link *countedLink) seenBy(r *replica) counts {
	if r.version.hasJournal() {
		return link.all
	}
	return link.withoutJournal
}

func (link *countedLink) count(r *replica, label string, clicks int64) {
	if link.all[label] += clicks; !r.version.hasJournal() {
		link.withoutJournal[label] += clicks
	}
}

func (v version) hasJournal() bool {
	_, err := os.Stat(filepath.Join(v.source, "internal/stats/migrations/0002_journal.sql"))
	return err == nil
}

// clickCounts sends clicks, and remembers what the counts must be.
type clickCounts []*countedLink

func newClickCounts(ctx context.Context, s *installation) clickCounts {
	declared := newCountedLink(goURL+"counted", goURL+"counted-alias", goURL+"counted-retired")
	generated := newCountedLink(s.shorten(s.replicas[0], targetURL+"counted-generated"))
	clicks := clickCounts{declared, generated}
	for _, r := range s.replicas {
		// Unlike a visit, a QR code shows that the link is served without counting a click.
		Eventually(r.visitor.Visiting(generated.urls[0] + ".qr")).Should(HaveField("Status", http.StatusOK))
	}
	clicks.add(s)

	// The clicks of a retired code still belong to its link.
	s.patch(ctx, "counted", "spec: {aliases: [counted-alias], retiredCodes: [counted-retired]}")
	s.WaitReady(ctx, linkNamed(teamNamespace, "counted"))
	declared.urls = declared.urls[:2]
	return clicks
}

// add clicks every code on both replicas, which therefore write to the same counts.
func (clicks clickCounts) add(s *installation) {
	for _, link := range clicks {
		for _, shortURL := range link.urls {
			for _, r := range s.replicas {
				link.click(r, shortURL)
			}
		}
	}
}

func (link *countedLink) click(r *replica, shortURL string) {
	for _, p := range people {
		for range p.clicks {
			Expect(r.visitor.Visit(shortURL, harness.WithHeader("User-Agent", p.userAgent),
				harness.WithHeader("Referer", "https://"+p.referrer+"/page"), harness.WithHeader(countryHeader, p.country),
			)).To(HaveField("Status", http.StatusFound))
		}
		for _, label := range []string{"total", "referrer " + p.referrer, "country " + p.country, "browser " + p.browser, "platform " + p.platform} {
			link.count(r, label, p.clicks)
		}
	}
	Expect(r.visitor.Visit(shortURL, harness.WithHeader("User-Agent", "curl/8.5.0"))).To(HaveField("Status", http.StatusFound))
	link.count(r, automated, 1)
}

// check reads the counts from each replica's REST API and info page.
func (clicks clickCounts) check(s *installation) {
	for _, r := range s.replicas {
		for _, link := range clicks {
			// All the clicks are minutes old, so every period has them.
			seen := maps.Clone(link.seenBy(r))
			delete(seen, automated)
			want := map[string]counts{"twoHours": seen, "day": seen, "week": seen, "month": seen, "allTime": seen}
			Eventually(s.analytics).WithArguments(r, link.urls[0]).Should(Equal(want), "the clicks of %s, read by %s", link.urls[0], r.version.name)
		}
	}
}

// checkPages covers the counts that the REST API does not have: automated clicks, and clicks by target.
func (clicks clickCounts) checkPages(s *installation) {
	declared := clicks[0]
	for _, r := range s.replicas {
		Eventually(func() (string, error) {
			page, err := r.visitor.Visit(declared.urls[0] + "+")
			return visibleText(page.Body), err
		}).Should(And(
			MatchRegexp(`HEAD requests[^\d]*%d\b`, declared.seenBy(r)[automated]),
			ContainSubstring(fmt.Sprintf("example.com/for-ios %d ", declared.seenBy(r)["platform iOS"])),
			ContainSubstring(fmt.Sprintf("example.com/counted %d ", declared.seenBy(r)["platform Linux"])),
		), "the info page of %s", r.version.name)
	}
}

// analytics returns a link's counts by period.
func (s *installation) analytics(r *replica, shortURL string) (map[string]counts, error) {
	var result struct {
		Analytics map[string]urlshortener.AnalyticsSnapshot
	}
	if status := r.callAPI(http.MethodGet, "?projection=FULL&shortUrl="+url.QueryEscape(shortURL), s.apiKey, "", &result); status != http.StatusOK {
		return nil, fmt.Errorf("the REST API answered %d", status)
	}
	periods := map[string]counts{}
	for name, period := range result.Analytics {
		periods[name] = counts{"total": period.ShortUrlClicks}
		for dimension, entries := range map[string][]*urlshortener.StringCount{
			"referrer": period.Referrers, "country": period.Countries, "browser": period.Browsers, "platform": period.Platforms,
		} {
			for _, entry := range entries {
				periods[name][dimension+" "+entry.Id] = entry.Count
			}
		}
	}
	return periods, nil
}
