package crawlers

import (
	"slices"
	"strings"
	"testing"

	"github.com/x-way/crawlerdetect"
	"pgregory.net/rapid"

	"github.com/shortlink-operator/shortlink/internal/testkit"
)

func matcherFor(t rapid.TB, list List) *Matcher {
	t.Helper()
	m, err := NewMatcher(list)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryPublishedPatternGetsTheModulesAnswer(t *testing.T) {
	list := Published()
	m, crawlers := matcherFor(t, list), 0
	for i, pattern := range list.Crawlers {
		sample := rapid.StringMatching("(?i)" + pattern).Example(i)
		for _, header := range []string{sample, "Mozilla/5.0 (" + sample + ")", string([]rune(sample)[1:])} {
			want := crawlerdetect.IsCrawler(header)
			if got := m.Match(header); got != want {
				t.Errorf("%q: got %v, and the module says %v", header, got, want)
			}
			if want {
				crawlers++
			}
		}
	}
	if crawlers < 2000 {
		t.Errorf("only %d of the headers are crawlers', so the list was not read whole", crawlers)
	}
}

// Removing an exclusion can break up a crawler's name, or join two pieces into one.
func TestExclusionsWithinNamesGetTheModulesAnswer(t *testing.T) {
	list := Published()
	m := matcherFor(t, list)
	sampleOf := func(patterns []string) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return rapid.StringMatching("(?i)"+rapid.SampledFrom(patterns).Draw(t, "pattern")).Draw(t, "sample")
		})
	}
	inserts := rapid.SliceOfN(rapid.OneOf(sampleOf(list.Exclusions), rapid.StringN(0, 1, -1)), 0, 3)
	testkit.Check(t, func(t *rapid.T) {
		name := []rune(sampleOf(list.Crawlers).Draw(t, "name"))
		for range 10 {
			cut := rapid.IntRange(0, len(name)).Draw(t, "cut")
			header := string(name[:cut]) + strings.Join(inserts.Draw(t, "inserts"), "") + string(name[cut:])
			if got, want := m.Match(header), crawlerdetect.IsCrawler(header); got != want {
				t.Fatalf("%q: got %v, and the module says %v", header, got, want)
			}
		}
	})
}

// A later release of the list may use forms that this one does not.
func TestOtherListsGetTheModulesAnswer(t *testing.T) {
	patterns := rapid.SliceOfN(rapid.StringMatching(`\^?([abk.]\*)?[abk.](([abk.]|\[\^a\]|\(a\|ab\))(\*|\+|\?|\*\?|\{1,2\})?){0,2}\$?`), 1, 3)
	testkit.Check(t, func(t *rapid.T) {
		list := List{Crawlers: patterns.Draw(t, "crawlers"), Exclusions: patterns.Draw(t, "exclusions")}
		m, module := matcherFor(t, list), new(crawlerdetect.CrawlerDetect)
		module.SetCrawlers(list.Crawlers)
		module.SetExclusions(list.Exclusions)
		for _, header := range rapid.SliceOfN(rapid.StringMatching("[abAk\u212aé \n]{0,8}"), 50, 50).Draw(t, "headers") {
			if got, want := m.Match(header), module.IsCrawler(header); got != want {
				t.Fatalf("%q: got %v, and the module says %v", header, got, want)
			}
		}
	})
}

func TestPatternsThatWouldBeMisreadAreRefused(t *testing.T) {
	for pattern, message := range map[string]string{
		`\bbot`: "not supported", `a\sb`: "not supported", `é`: "not supported", `(?-i)Bot`: "not supported", `[[:space:]]`: "not supported",
		`a*`: "empty string", `(`: "missing closing", `a.*b.{16}`: "states",
	} {
		if _, err := NewMatcher(List{Crawlers: []string{pattern}}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want an error with %q", pattern, err, message)
		}
	}
}

func TestMatchAllocatesNothing(t *testing.T) {
	m := matcherFor(t, Published())
	header := string(slices.Repeat([]byte("JavaNewsBlur Go "), 32))
	if allocations := testing.AllocsPerRun(10, func() { m.Match(header) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
