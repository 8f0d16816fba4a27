package visitor

import (
	"slices"
	"strings"
	"sync"

	"github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	// maxUserAgentBytes is how much of a User-Agent is read.
	maxUserAgentBytes = 512
	// maxRemembered is how many User-Agents are remembered before all are forgotten.
	maxRemembered = 4096
)

// Agent is what a User-Agent header tells. Every field has few possible values.
type Agent struct {
	// Browser and Platform are empty where unknown.
	Browser  string
	Platform v1.Platform
	// Bot is true for crawlers, for what draws previews in chats, and for scripts.
	Bot bool
}

var (
	parser    = sync.OnceValue(useragent.NewParser)
	platforms = map[agents.OS]v1.Platform{
		agents.OSIOS:      v1.PlatformIOS,
		agents.OSAndroid:  v1.PlatformAndroid,
		agents.OSWindows:  v1.PlatformWindows,
		agents.OSMacOS:    v1.PlatformMacOS,
		agents.OSLinux:    v1.PlatformLinux,
		agents.OSChromeOS: v1.PlatformChromeOS,
	}
	// botMarks give away the bots that pass for browsers with the parser.
	botMarks = []string{
		"bot/", "bot;", "bot-", "bot)", "http://", "https://", "preview", "crawler", "spider", "externalhit", "headless", "pagerenderer",
	}
)

// Agents reads User-Agent headers, and remembers the recent ones. Its zero value is ready.
type Agents struct {
	mu       sync.RWMutex
	byHeader map[string]*Agent
	distinct map[Agent]*Agent
}

// Read returns what a header tells. Equal agents are the same pointer, and must not be changed.
func (a *Agents) Read(userAgent string) *Agent {
	userAgent = userAgent[:min(len(userAgent), maxUserAgentBytes)]
	a.mu.RLock()
	known := a.byHeader[userAgent]
	a.mu.RUnlock()
	if known != nil {
		return known
	}

	agent := parseAgent(userAgent)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.distinct == nil {
		a.byHeader, a.distinct = map[string]*Agent{}, map[Agent]*Agent{}
	}
	if len(a.byHeader) >= maxRemembered {
		clear(a.byHeader)
	}
	if a.distinct[agent] == nil {
		a.distinct[agent] = &agent
	}
	a.byHeader[strings.Clone(userAgent)] = a.distinct[agent]
	return a.distinct[agent]
}

func parseAgent(userAgent string) Agent {
	parsed, lower := parser().Parse(userAgent), strings.ToLower(userAgent)
	// Every browser claims one of these two ancestors, and scripts do not bother.
	likeBrowser := strings.HasPrefix(lower, "mozilla/") || strings.HasPrefix(lower, "opera/")
	return Agent{
		Browser:  string(parsed.Browser()),
		Platform: platforms[parsed.OS()],
		Bot:      !likeBrowser || parsed.IsBot() || slices.ContainsFunc(botMarks, func(mark string) bool { return strings.Contains(lower, mark) }),
	}
}
