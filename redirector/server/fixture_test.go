package server

import (
	"bufio"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/redirector/index"
)

// fixture is a server over an index that is filled as the informers would fill it.
type fixture struct {
	*Server
	matching v1.CodeMatching
}

func newFixture(domain v1.LinkDomainSpec) fixture {
	x := index.New()
	x.ChangeDomain(nil, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: domain})
	s := New(x, Options{MaxConnections: 16, Logger: slog.New(slog.DiscardHandler), Registry: prometheus.NewRegistry(), Clock: clock.RealClock{}})
	s.Open()
	return fixture{s, domain.CodeMatching}
}

func (f fixture) claim(c, link string, origin v1.Origin) {
	f.index.Load().ChangeClaim(nil, index.NewClaim(&v1.CodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: code.ClaimName("default", c, f.matching)},
		Spec: v1.CodeClaimSpec{
			Domain: "default", Code: c, CodeMatching: f.matching, Origin: origin,
			Link: v1.LinkReference{Namespace: "docs", Name: link},
		},
	}))
}

func (f fixture) link(name, statusCode string, spec v1.ShortLinkSpec) {
	if spec.Domain == "" {
		spec.Domain = "default"
	}
	f.index.Load().ChangeLink(nil, index.NewLink(&v1.ShortLink{
		ObjectMeta: metav1.ObjectMeta{Namespace: "docs", Name: name}, Spec: spec, Status: v1.ShortLinkStatus{Code: statusCode},
	}))
}

// grant adds a link that is named after its code, and holds it.
func (f fixture) grant(c string, spec v1.ShortLinkSpec) {
	spec.Code = c
	f.claim(c, c, v1.OriginDeclared)
	f.link(c, c, spec)
}

func get(uri string) *fasthttp.RequestCtx {
	ctx := &fasthttp.RequestCtx{}
	ctx.Init(&fasthttp.Request{}, nil, nil)
	ctx.Request.Header.SetRequestURI(uri)
	ctx.Request.Header.SetHost("go.example.com")
	return ctx
}

// wire is a connection to the fixture's real listener.
type wire struct {
	net.Conn
	reader *bufio.Reader
}

func (f fixture) dial(t *testing.T) wire {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = f.Serve(listener) }()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = conn.Close(), listener.Close() })
	return wire{conn, bufio.NewReader(conn)}
}

func (w wire) send(t *testing.T, requestLine, body string, headers ...string) *fasthttp.Response {
	t.Helper()
	lines := append([]string{requestLine + " HTTP/1.1", "Host: go.example.com"}, headers...)
	go func() { _, _ = w.Write([]byte(strings.Join(lines, "\r\n") + "\r\n\r\n" + body)) }()
	response := &fasthttp.Response{}
	if err := response.Read(w.reader); err != nil {
		t.Fatal(err)
	}
	return response
}
