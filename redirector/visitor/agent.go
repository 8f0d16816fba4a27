package visitor

import (
	"strings"
	"sync"

	"github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// maxUserAgentBytes is how much of a User-Agent is read.
const maxUserAgentBytes = 512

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
	// iOSBrowsers are the names that browsers use only on iOS. In desktop mode, the rest of their
	// header is a Mac's.
	iOSBrowsers = [...]struct {
		token   string
		browser agents.Browser
	}{
		{"EdgiOS/", agents.BrowserEdge},
		{"FxiOS/", agents.BrowserFirefox},
		{"OPiOS/", agents.BrowserOpera},
		{"CriOS/", agents.BrowserChrome},
	}
)

// Agents parses User-Agent headers, and caches the results. Its zero value is ready to use.
type Agents struct {
	byHeader agentCache

	mu       sync.RWMutex
	distinct map[Agent]*Agent
}

// Read returns the Agent for a header. Equal Agents are returned as the same pointer, so the caller must
// not change one.
func (a *Agents) Read(userAgent string) *Agent {
	userAgent = userAgent[:min(len(userAgent), maxUserAgentBytes)]
	hash := hashHeader(userAgent)
	agent := a.byHeader.get(hash, userAgent)
	if agent == nil {
		agent = a.intern(parseAgent(userAgent))
		a.byHeader.offer(hash, userAgent, agent)
	}
	return agent
}

// intern returns the one pointer for all Agents that equal agent.
func (a *Agents) intern(agent Agent) *Agent {
	a.mu.RLock()
	known := a.distinct[agent]
	a.mu.RUnlock()
	if known != nil {
		return known
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.distinct == nil {
		a.distinct = map[Agent]*Agent{}
	}
	if a.distinct[agent] == nil {
		a.distinct[agent] = new(agent)
	}
	return a.distinct[agent]
}

func parseAgent(userAgent string) Agent {
	parsed := parser().Parse(userAgent)
	agent := Agent{Browser: string(parsed.Browser()), Platform: platforms[parsed.OS()], Bot: isBot(userAgent)}
	if agent.Platform != v1.PlatformMacOS {
		return agent
	}
	for _, b := range iOSBrowsers {
		if strings.Contains(userAgent, b.token) {
			agent.Browser, agent.Platform = string(b.browser), v1.PlatformIOS
			return agent
		}
	}
	// An app's own browser in desktop mode keeps this token, which no Mac sends.
	if strings.Contains(userAgent, " Mobile/") {
		agent.Platform = v1.PlatformIOS
	}
	return agent
}
