package server

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/valyala/fasthttp"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/geoip"
	"github.com/shortlink-operator/shortlink/internal/geoip/geoiptest"
	"github.com/shortlink-operator/shortlink/redirector/visitor"
)

func TestTheCountryIsATrustedHeadersOrElseTheAddresses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "countries.mmdb")
	content := geoiptest.Countries(map[string]string{"203.0.113.0/24": "DE", "198.51.100.0/24": "FR", "2001:db8::/32": "JP"})
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com"})
	f.options.TrustedProxies, _ = visitor.ParseProxies([]string{"10.0.0.0/8"})
	f.options.CountryHeader, f.options.GeoIP = "X-Country", geoip.New(file, f.options.Logger, f.options.Registry)
	f.options.GeoIP.Start(t.Context())

	for _, c := range []struct{ peer, forwardedFor, header, want string }{
		{"203.0.113.7", "", "", "DE"},
		{"203.0.113.7", "198.51.100.1", "NZ", "DE"},
		{"10.0.0.1", "198.51.100.1, 203.0.113.7, 10.0.0.2", "", "DE"},
		{"10.0.0.1", "203.0.113.7:4711", "", "DE"},
		{"10.0.0.1", "[2001:db8::1]:4711", "", "JP"},
		{"10.0.0.1", "203.0.113.7", "NZ", "NZ"},
		{"10.0.0.1", "203.0.113.7", "unknown", "DE"},
		{"10.0.0.1", "203.0.113.7", "XX", "DE"},
		{"10.0.0.1", "192.0.2.1", "XX", "XX"},
		{"10.0.0.1", "192.0.2.1", "", ""},
		{"10.0.0.1", "", "", ""},
	} {
		ctx := get("/")
		ctx.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(c.peer)})
		ctx.Request.Header.Set("X-Country", c.header)
		if c.forwardedFor != "" {
			ctx.Request.Header.Set(fasthttp.HeaderXForwardedFor, c.forwardedFor)
		}
		var got string
		if allocations := testing.AllocsPerRun(10, func() { got = f.country(ctx) }); got != c.want || allocations > 0 {
			t.Errorf("%+v: got %q, with %v allocations", c, got, allocations)
		}
	}
}
