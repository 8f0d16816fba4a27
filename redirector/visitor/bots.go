package visitor

import (
	"slices"
	"strings"
	"sync"

	"github.com/shortlink-operator/shortlink/internal/crawlers"
)

// otherBots are patterns for bots that the published list takes for browsers.
var otherBots = []string{
	// A crawler says where to read about it, and a browser has no reason to.
	`https?://`,
	// Link previews.
	`preview`, `externalhit`, `pagerenderer`,
	// Office fetches a link itself before it hands it to the browser, which would count the click twice.
	`ms-office`, `MSOffice`,
	// Scripts whose HTTP client starts its header as a browser does.
	`PowerShell`, `WinHttp`, `jsdom/`, `HTTPClient`, `Playwright`, `Selenium`,
	// Services that fetch a page when someone asks them to.
	`(ChatGPT|Claude|Manus|Perplexity)-User`, `Google-?Agent`, `Google-PhysicalWeb`, `PlayStore-Google`,
}

// browserPrefixes are what browsers' headers start with. A script's header usually starts otherwise.
var browserPrefixes = []string{"Mozilla/", "Opera/", "UCWEB/"}

var bots = sync.OnceValue(func() *crawlers.Matcher {
	list := crawlers.Published()
	list.Crawlers = append(list.Crawlers, otherBots...)
	matcher, err := crawlers.NewMatcher(list)
	if err != nil {
		panic(err) // The patterns are fixed when the program is built, so every test would fail here.
	}
	return matcher
})

// isBot does not ask the User-Agent parser, which takes the browsers inside apps such as Instagram for bots.
// It always uses the matcher, so that reading any header at start-up builds it.
func isBot(userAgent string) bool {
	return bots().Match(userAgent) || !slices.ContainsFunc(browserPrefixes, func(prefix string) bool {
		return len(userAgent) >= len(prefix) && strings.EqualFold(userAgent[:len(prefix)], prefix)
	})
}
