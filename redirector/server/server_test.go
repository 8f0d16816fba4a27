package server

import (
	"strconv"
	"strings"
	"testing"
)

func TestLargeCookiesPassUpToTheLimit(t *testing.T) {
	conn := catalog().dial(t)
	if got := conn.send(t, "GET /wiki", "", "Cookie: a="+strings.Repeat("x", 30<<10)).StatusCode(); got != 302 {
		t.Errorf("30 KiB of cookies got %d", got)
	}
	if got := conn.send(t, "GET /wiki", "", "Cookie: a="+strings.Repeat("x", MaxHeaderBytes)).StatusCode(); got != 431 {
		t.Errorf("32 KiB of cookies got %d", got)
	}
}

func TestABodyIsRedirectedAndNeverReadAsARequest(t *testing.T) {
	conn := catalog().dial(t)
	body := strings.Repeat("GET /leaked HTTP/1.1\r\nHost: go.example.com\r\n\r\n", 5000)
	chunked := strconv.FormatInt(int64(len(body)), 16) + "\r\n" + body + "\r\n0\r\n\r\n"
	for _, method := range []string{"POST", "GET", "PUT"} {
		sized := conn.send(t, method+" /wiki", body, "Content-Length: "+strconv.Itoa(len(body)))
		streamed := conn.send(t, method+" /wiki", chunked, "Transfer-Encoding: chunked")
		if sized.StatusCode() != 302 || streamed.StatusCode() != 302 || streamed.ConnectionClose() {
			t.Fatalf("%s got %s and %s", method, sized, streamed)
		}
	}
	huge := conn.send(t, "POST /wiki", strings.Repeat("x", MaxBodyBytes+1), "Content-Length: 99999999999")
	if huge.StatusCode() != 302 || !huge.ConnectionClose() {
		t.Errorf("a huge body got %s", huge)
	}
}

func TestAnIncompleteIndexAnswers503(t *testing.T) {
	f := catalog()
	f.open.Store(false)
	if got := f.dial(t).send(t, "GET /wiki", "").StatusCode(); got != 503 || f.Ready() {
		t.Errorf("got %d, ready %v", got, f.Ready())
	}
}

func TestDrainingStillRedirectsAndAsksToClose(t *testing.T) {
	f := catalog()
	conn := f.dial(t)
	before := conn.send(t, "GET /wiki", "")
	f.Drain()
	after := conn.send(t, "GET /wiki", "")
	if before.ConnectionClose() || !after.ConnectionClose() || after.StatusCode() != 302 || f.Ready() {
		t.Errorf("got %s and then %s", before, after)
	}
}

func TestALoadBalancersCheckPassesOnlyWhileReady(t *testing.T) {
	f := catalog()
	check := func() int {
		ctx := get("/")
		ctx.Request.Header.SetHost("10.4.0.7:8000")
		f.answer(ctx)
		return ctx.Response.StatusCode()
	}
	ready := check()
	f.Drain()
	draining := check()
	f.open.Store(false)
	if starting := check(); ready != 200 || draining != 503 || starting != 503 {
		t.Errorf("got %d while ready, %d while draining and %d while starting", ready, draining, starting)
	}
}

func TestAPanicCostsOneRequest(t *testing.T) {
	f := catalog()
	f.options.Clock = nil
	if got := f.dial(t).send(t, "GET /wiki", "").StatusCode(); got != 500 {
		t.Errorf("got %d", got)
	}
}
