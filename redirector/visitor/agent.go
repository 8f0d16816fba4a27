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
	// maxCachedAgents is the size of the cache of User-Agent headers. When it is full, it is emptied.
	maxCachedAgents = 4096
)

// Agent is what a User-Agent header says about a visitor. Each field has only a few possible values, so
// there are few distinct Agents.
type Agent struct {
	// Browser and Platform are empty where unknown.
	Browser  string
	Platform v1.Platform
	// Bot is true for crawlers, for the link previews of chat programs, and for scripts.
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
	// botSubstrings identify bots that the parser takes for browsers.
	botSubstrings = []string{
		"bot/", "bot;", "bot-", "bot)", "http://", "https://", "preview", "crawler", "spider", "externalhit", "headless", "pagerenderer",
	}
)

// Agents parses User-Agent headers, and caches the results. Its zero value is ready to use.
type Agents struct {
	mu       sync.RWMutex
	byHeader map[string]*Agent
	distinct map[Agent]*Agent
}

// Read returns the Agent for a header. Equal Agents are returned as the same pointer, so the caller must
// not change one.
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
	if len(a.byHeader) >= maxCachedAgents {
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
	// Every browser's User-Agent starts with Mozilla/ or Opera/, and a script's usually does not.
	likeBrowser := strings.HasPrefix(lower, "mozilla/") || strings.HasPrefix(lower, "opera/")
	return Agent{
		Browser:  string(parsed.Browser()),
		Platform: platforms[parsed.OS()],
		Bot:      !likeBrowser || parsed.IsBot() || slices.ContainsFunc(botSubstrings, func(mark string) bool { return strings.Contains(lower, mark) }),
	}
}
