package visitor

import (
	"net/netip"
	"testing"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func TestOnlyTrustedProxiesNameTheVisitor(t *testing.T) {
	proxies, err := ParseProxies([]string{"10.0.0.0/8", "192.0.2.10"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ peer, forwardedFor, want string }{
		{"10.0.0.1", "203.0.113.7, 192.0.2.10", "203.0.113.7"},
		{"198.51.100.1", "203.0.113.7, 192.0.2.10", "198.51.100.1"},
		{"10.0.0.1", "198.51.100.9,203.0.113.7", "203.0.113.7"},
		{"::ffff:10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"},
		{"10.0.0.1", "203.0.113.7, unknown", "10.0.0.1"},
		{"10.0.0.1", "10.0.0.2", "10.0.0.2"},
		{"10.0.0.1", "", "10.0.0.1"},
	} {
		if got := proxies.Address(netip.MustParseAddr(c.peer), c.forwardedFor); got.String() != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, err := ParseProxies([]string{"traefik"}); err == nil {
		t.Error("a name passed for a network")
	}
}

func TestLanguageIsTheFirstChoice(t *testing.T) {
	for header, want := range map[string]string{
		"de-AT,de;q=0.9,en;q=0.8": "de-AT", "en;q=0.5, fr ; q=0.9": "fr", "*, nl;q=0.1": "nl", "de;q=0": "", "de;q=x": "", "": "",
	} {
		if got := Language(header); got != want {
			t.Errorf("Language(%q) = %q, want %q", header, got, want)
		}
	}
}

func TestPlatform(t *testing.T) {
	const chrome = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	for userAgent, want := range map[string]v1.Platform{
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1": "iOS",
		"Mozilla/5.0 (Linux; Android 10; K)" + chrome:              "Android",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + chrome:       "Windows",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + chrome: "macOS",
		"Mozilla/5.0 (X11; Linux x86_64)" + chrome:                 "Linux",
		"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + chrome:        "ChromeOS",
		"curl/8.0": "",
	} {
		if got := new(Agents).Read(userAgent); got.Platform != want || got.Bot != (want == "") {
			t.Errorf("%q is read as %+v, want %q", userAgent, got, want)
		}
	}
}

func TestPercentilesAreEvenAndDifferByLink(t *testing.T) {
	var inA, inBoth int
	for i := range 10000 {
		address := netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)})
		if Percentile(address, "x", v1.LinkReference{Name: "a"}) < 10 {
			inA++
			if Percentile(address, "x", v1.LinkReference{Name: "b"}) < 10 {
				inBoth++
			}
		}
	}
	if inA < 900 || inA > 1100 || inBoth > 150 {
		t.Errorf("of 10000 visitors, %d are in one link's first tenth, and %d in that of two", inA, inBoth)
	}
}
