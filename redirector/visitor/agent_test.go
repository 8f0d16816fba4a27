package visitor

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	iPhoneView  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_2 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/22C152 "
	androidView = "Mozilla/5.0 (Linux; Android 14; Pixel 8 Build/AP2A.240805.005; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/131.0.0.0 Mobile Safari/537.36 "
	macView     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	chrome      = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

func TestABrowserInsideAnAppIsAPerson(t *testing.T) {
	for _, app := range []string{
		"Instagram 400.0.0.1.1 (iPhone17,1; iOS 18_2; en_GB; en; scale=3.00; 1206x2622; IABMV/1) NW/3 Safari/604.1",
		"Instagram 350.0.0.1.1", "Barcelona 350.0.0.1.1", "[FBAN/FBIOS;FBAV/490.0.0.1;FBLC/en_US]", "[FB_IAB/FB4A;FBAV/490.0.0.1;]",
		"[Pinterest/iOS]", "[Pinterest/Android]", "[LinkedInApp]/9.30", "Snapchat/13.10 (like Safari/8619.1, panda)", "Twitter for iPhone/10.60",
		"musical_ly_37.0.0 JsSdk/2.0 NetType/WIFI Channel/googleplay ByteLocale/en", "MicroMessenger/8.0.50 NetType/WIFI Language/zh_CN",
		"Safari Line/14.15.0", "KAKAOTALK 10.9.0", "NAVER(inapp; search; 2000; 12.8.0)", "Telegram-Android/11.2.0 (Google Pixel 8)",
		"GSA/340.0.1 Safari/604.1", "GoogleApp/15.40", "baiduboxapp/13.60 (Baidu; P1 14)", "YandexSearch/24.10", "WAiOS/2.25.1", "WA4A/2.25.1",
	} {
		for view, platform := range map[string]v1.Platform{iPhoneView: v1.PlatformIOS, androidView: v1.PlatformAndroid} {
			if got := new(Agents).Read(view + app); got.Bot || got.Platform != platform {
				t.Errorf("%q is read as %+v, want a person on %s", view+app, got, platform)
			}
		}
	}
}

func TestAnIPadInDesktopModeIsIOSIfItsBrowserSaysSo(t *testing.T) {
	for ending, want := range map[string]Agent{
		"CriOS/131 Version/11.1.1 Safari/605.1.15":  {Browser: "Chrome", Platform: v1.PlatformIOS},
		"EdgiOS/131 Version/16.0 Safari/605.1.15":   {Browser: "Edge", Platform: v1.PlatformIOS},
		"FxiOS/133.0 Safari/605.1.15":               {Browser: "Firefox", Platform: v1.PlatformIOS},
		"Version/17.0 Safari/605.1.15 OPiOS/16.0.1": {Browser: "Opera", Platform: v1.PlatformIOS},
		"Mobile/15E148 [LinkedInApp]":               {Browser: "Safari", Platform: v1.PlatformIOS},
		"Version/18.2 Safari/605.1.15":              {Browser: "Safari", Platform: v1.PlatformMacOS},
	} {
		if got := new(Agents).Read(macView + ending); *got != want {
			t.Errorf("%q is read as %+v, want %+v", ending, got, want)
		}
	}
}

func TestProgramsThatClaimToBeBrowsersAreBots(t *testing.T) {
	for _, header := range []string{
		"Mozilla/4.0 (compatible; ms-office; MSOffice 16)",
		"Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; ms-office)",
		"Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; Microsoft Outlook 16.0.5)",
		"Mozilla/5.0 (Windows NT; Windows NT 10.0; en-US) WindowsPowerShell/5.1.19041.1",
		"Mozilla/5.0 (Linux; Ubuntu 24.04; en-US) PowerShell/7.5.0",
		"Mozilla/4.0 (compatible; Win32; WinHttp.WinHttpRequest.5)",
		"Mozilla/5.0 (linux) AppleWebKit/537.36 (KHTML, like Gecko) jsdom/25.0.1",
		"Mozilla/5.0 (compatible; Unheard-Of/1.0; +https://example.com/about)",
		"Mozilla/5.0 (compatible; Pinterestbot/1.0)",
		"Mozilla/5.0 (compatible; Yahoo! Slurp)",
		strings.Replace(chrome, "Chrome", "HeadlessChrome", 1),
		chrome + " Chrome-Lighthouse", chrome + " GTmetrix", chrome + " Google-PageRenderer", chrome + " Claude-User/1.0",
		androidView + "(compatible; Googlebot/2.1)", macView + "facebookexternalhit/1.1",
		"WhatsApp/2.23.20.0", "a script of my own", "",
	} {
		if !new(Agents).Read(header).Bot {
			t.Errorf("%q is read as a person", header)
		}
	}
}

func TestBrowsersThatResembleBotsArePeople(t *testing.T) {
	for _, header := range []string{
		strings.Replace(androidView, "Pixel 8", "CUBOT KingKong", 1),
		strings.Replace(androidView, "Pixel 8 Build/AP2A.240805.005; wv", "Cubot", 1),
		"UCWEB/2.0 (Linux; U; Adr 9; en-US; SM-J260G) U2/1.0.0 UCBrowser/12.12.9 U2/1.0.0 Mobile",
		"Opera/9.80 (Android; Opera Mini/70.0.2254/191.300; U; en) Presto/2.12.423 Version/12.16",
	} {
		if new(Agents).Read(header).Bot {
			t.Errorf("%q is read as a bot", header)
		}
	}
}

func TestEqualAgentsStayOnePointerWhileTheCacheOverflows(t *testing.T) {
	var agents Agents
	want := map[string]*Agent{chrome: agents.Read(chrome), iPhoneView: agents.Read(iPhoneView)}
	var readers sync.WaitGroup
	for header, agent := range want {
		readers.Go(func() {
			for i := range 3 * 2 * cacheSets * slotsPerSet {
				if got := agents.Read(fmt.Sprint(header, " n", i/3)); got != agent {
					t.Errorf("got %p %+v, want %p %+v", got, got, agent, agent)
					return
				}
			}
		})
	}
	readers.Wait()
}

// flood makes distinct headers in one buffer, as the server reuses its own.
type flood struct {
	header []byte
	prefix int
	count  int64
}

func newFlood(prefix string) *flood {
	return &flood{header: append(make([]byte, 0, len(prefix)+20), prefix...), prefix: len(prefix)}
}

func (f *flood) next() string {
	f.count++
	f.header = strconv.AppendInt(f.header[:f.prefix], f.count, 10)
	return unsafe.String(&f.header[0], len(f.header))
}

func TestAFullCacheTakesInRegularVisitorsAndNoFlood(t *testing.T) {
	var agents Agents
	headers := newFlood(chrome + " n")
	for range 20 * cacheSets * slotsPerSet {
		agents.Read(headers.next())
	}
	regular := headers.next()
	agents.Read(regular)
	agents.Read(regular)
	regular = strings.Clone(regular)
	allocations := testing.AllocsPerRun(20*cacheSets*slotsPerSet, func() { agents.Read(headers.next()) })
	if allocations > 0 {
		t.Errorf("%v allocations for a new header", allocations)
	}
	if agents.byHeader.get(hashHeader(regular), regular) == nil {
		t.Error("a regular visitor's header is not in the cache")
	}
	if allocations := testing.AllocsPerRun(100, func() { agents.Read(regular) }); allocations > 0 {
		t.Errorf("%v allocations for a known header", allocations)
	}
}

// BenchmarkFlood reads distinct headers and a repeated one in turns, and reports the time of each. The long
// headers are those that give the matcher and the parser the most work.
func BenchmarkFlood(b *testing.B) {
	long := func(part string) string { return ("Mozilla/5.0 " + strings.Repeat(part, 500))[:500] }
	for name, prefix := range map[string]string{
		"browser":          chrome + " n",
		"in-app":           androidView + "Instagram 350.0.0.1.1 Android (34/14; 420dpi; 1080x2400; Google/google; Pixel 8; shiba) n",
		"long-open-ended":  long("Java NewsBlur Go 1 "),
		"long-exclusions":  long("Gecko"),
		"long-near-misses": long("Google-Site-Verificatio"),
		"long-non-ASCII":   long("é\xff"),
	} {
		b.Run(name, func(b *testing.B) {
			const batch = 100
			var agents Agents
			var distinct, repeated time.Duration
			headers := newFlood(prefix)
			agents.Read(prefix)
			for range 20 * cacheSets * slotsPerSet {
				agents.Read(headers.next())
			}
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				for range batch {
					agents.Read(headers.next())
				}
				middle := time.Now()
				for range batch {
					agents.Read(prefix)
				}
				distinct, repeated = distinct+middle.Sub(start), repeated+time.Since(middle)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(distinct)/float64(b.N*batch), "ns/distinct")
			b.ReportMetric(float64(repeated)/float64(b.N*batch), "ns/repeated")
		})
	}
}
