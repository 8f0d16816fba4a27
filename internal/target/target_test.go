package target

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/shortlink-operator/shortlink/internal/testkit"
)

// locations maps a target to the Location header that it must produce, or to "" if the two are the same.
var locations = map[string]string{
	"https://example.com/?flag#top":                                        "",
	"https://example.com/?red+blue":                                        "",
	"https://example.com#top":                                              "",
	"https://example.com/out?u=https%3A%2F%2Fexample.org%2F%3Fq%3Da%2520b": "",
	"https://example.com/a%2Fb//c/../d":                                    "",
	"https://example.com/100%":                                             "",
	"HTTPS://Example.COM:443/?a=\\":                                        "",
	"http://[::1]:8080/":                                                   "",
	"mailto:a@example.com":                                                 "",
	"tel:5550100":                                                          "",
	"slack://open?team=T1":                                                 "",
	" https://example.com/\n":                                              "https://example.com/",
	"https://example.com/a b?ü#ü":                                          "https://example.com/a%20b?%C3%BC#%C3%BC",
	"https://bücher.example/":                                              "https://xn--bcher-kva.example/",
	"https://bücher.example:8443?q":                                        "https://xn--bcher-kva.example:8443?q",
}

// refusals maps an invalid target to a phrase that its error must contain.
var refusals = map[string]string{
	" ": "is empty", "example.com/docs": "https://", "example.com:8080/docs": "https://", "localhost:3000": "https://",
	"//example.com": "needs a scheme", "https:evil.example": "two slashes", "https:///example.com": "two slashes", "ftp:x": "two slashes",
	"JavaScript:alert(1)": "never allowed", "data:,x": "never allowed", "file:///etc": "never allowed", "blob:x": "never allowed", "vbscript:x": "never allowed",
	"https://a:b@example.com/": "credentials", "https://example.com\\@evil.example/": "backslash",
	"https://example.com/\r\nX: y": "control", "https://example.com/\u0085x": "control", "https://example.com/\xff": "UTF-8",
	"https://exa mple.com/": "browsers refuse", "https://example.com:99999/": "browsers refuse", "https://1.2.3.4.5/": "browsers refuse",
	"tel:555 0100": "%20", "https://" + strings.Repeat("é", 8000): "host of 16000 bytes", "https://a.example/" + strings.Repeat("x", 8192): "at most 8192",
}

func TestLocationIsTheTargetAsWritten(t *testing.T) {
	for raw, want := range locations {
		if url, err := Parse(raw); err != nil || url.Location != cmp.Or(want, raw) {
			t.Errorf("Parse(%q) = %q, %v", raw, url.Location, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for raw, cause := range refusals {
		if _, err := Parse(raw); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Parse(%.60q) = %v, want it to mention %q", raw, err, cause)
		}
	}
}

func TestRealURLsAreAccepted(t *testing.T) {
	t.Run("fixture", func(t *testing.T) { checkAllAccepted(t, testkit.Fixture(t, "pasted-urls.txt")) })
	t.Run("public list", func(t *testing.T) { checkAllAccepted(t, testkit.Data(t, "real-urls.txt")) })
}

// checkAllAccepted checks that Parse accepts each line of a file.
func checkAllAccepted(t *testing.T, file []byte) {
	t.Helper()
	for line := range strings.SplitSeq(strings.TrimSuffix(string(file), "\n"), "\n") {
		if _, err := Parse(line); err != nil {
			t.Errorf("%q %v", line, err)
		}
	}
}

// browse parses a Location header as a browser would after visiting a short URL.
func browse(location string) (*whatwg.Url, error) {
	return whatwg.ParseRef("https://go.example.com/code", location)
}

func hostOf(hostname string) string { return strings.TrimSuffix(strings.ToLower(hostname), ".") }

func TestWHATWGCasesAreRefusedOrReadAsExpected(t *testing.T) {
	t.Run("fixture", func(t *testing.T) { checkBrowserCases(t, testkit.Fixture(t, "browser-cases.json"), 11) })
	t.Run("public conformance cases", func(t *testing.T) { checkBrowserCases(t, testkit.Data(t, "urltestdata.json"), 242) })
}

// checkBrowserCases reads a file in the format of the WHATWG URL conformance cases. Parse is stricter
// than a browser, so it may refuse a case, but it must read each one that it accepts as a browser does.
// minAccepted keeps a Parse that refuses everything from passing.
func checkBrowserCases(t *testing.T, file []byte, minAccepted int) {
	t.Helper()
	var entries []json.RawMessage
	if err := json.Unmarshal(file, &entries); err != nil {
		t.Fatal(err)
	}
	var accepted, refused int
	for _, entry := range entries {
		var c struct {
			Input, Href, Hostname string
			Failure               bool
		}
		if json.Unmarshal(entry, &c) != nil {
			continue // The file has plain strings between its cases, as comments.
		}
		url, err := Parse(c.Input)
		if err != nil {
			refused++
			continue
		}
		accepted++
		if c.Failure || url.Host != hostOf(c.Hostname) {
			t.Errorf("%q: accepted with host %q, want failure %v or host %q", c.Input, url.Host, c.Failure, c.Hostname)
			continue
		}
		// If the Location is the unchanged input, the case itself says how a browser reads it.
		if url.Location == strings.Trim(c.Input, " \t\r\n") {
			continue
		}
		// The standard now escapes ^ in paths and the whatwg library does not, so ignore that difference.
		carets := strings.NewReplacer("%5E", "^")
		if read, err := browse(url.Location); err != nil || carets.Replace(read.Href(false)) != carets.Replace(c.Href) {
			t.Errorf("%q: Location %q is read as %v (%v), want %q", c.Input, url.Location, read, err, c.Href)
		}
	}
	t.Logf("%d accepted, %d refused", accepted, refused)
	if accepted < minAccepted {
		t.Errorf("only %d cases were accepted, want at least %d", accepted, minAccepted)
	}
}

// checkLocation checks that a Location is safe in a header, and that a browser reads from it the scheme and host that were validated.
func checkLocation(t *testing.T, location string, of URL) {
	t.Helper()
	if strings.ContainsFunc(location, func(r rune) bool { return r <= ' ' || r > '~' }) {
		t.Fatalf("Location %q is not printable ASCII", location)
	}
	read, err := browse(location)
	if err != nil || read.Scheme() != of.Scheme || hostOf(read.Hostname()) != of.Host || read.Username() != "" {
		t.Fatalf("Location %q was validated with scheme %s and host %q, but a browser reads it as %v (%v)", location, of.Scheme, of.Host, read, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{locations, refusals} {
		for raw := range seeds {
			f.Add(raw)
		}
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if url, err := Parse(raw); err == nil {
			checkLocation(t, url.Location, url)
		}
	})
}
