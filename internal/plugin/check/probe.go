package check

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/shortlink-operator/shortlink/internal/version"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
)

// outcome is the conclusion about a target, as the RESULT column shows it.
type outcome string

const (
	outcomeOK   outcome = "OK"
	outcomeDead outcome = "Dead"
	// outcomeUnsure means that the target may still work in a browser, for example because it asks for a login.
	outcomeUnsure    outcome = "Unsure"
	outcomeSkipped   outcome = "Skipped"
	outcomeUnchecked outcome = "Unchecked"
)

type probeResult struct {
	Result     outcome `json:"result"`
	StatusCode int     `json:"statusCode,omitempty"`
	Detail     string  `json:"detail"`
}

var errLocalAddress = errors.New("it leads to a loopback or link-local address: give --allow-local to request it")

// prober requests targets. It sends none of the user's credentials, and reads no response body.
type prober struct {
	direct, proxied *http.Transport
	timeout         time.Duration
}

func newProber(timeout time.Duration, allowLocal bool) *prober {
	var dialer net.Dialer
	if !allowLocal {
		// Other people wrote the targets, so they must not be able to reach services on the user's machine.
		// Checking the address as it is dialed also covers host names and redirects that lead there.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(address)
			if ip := to.Addr().Unmap(); err != nil || !ip.IsGlobalUnicast() {
				return errLocalAddress
			}
			return nil
		}
	}
	direct := &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes}
	// Connections to a proxy are not checked, because the user's own proxy may well be on loopback.
	proxied := direct.Clone()
	proxied.DialContext, proxied.Proxy = nil, http.ProxyFromEnvironment
	return &prober{direct: direct, proxied: proxied, timeout: timeout}
}

// RoundTrip sends a request through the environment's proxy if one applies, and otherwise directly.
func (p *prober) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, _ := http.ProxyFromEnvironment(request); proxy != nil {
		return p.proxied.RoundTrip(request)
	}
	return p.direct.RoundTrip(request)
}

// probe requests one URL. checkCtx ends at the deadline of the whole check: a URL that it cuts
// short is unchecked, while one that exceeds its own timeout is dead.
func (p *prober) probe(checkCtx context.Context, location string) probeResult {
	ctx, cancel := context.WithTimeout(checkCtx, p.timeout)
	defer cancel()
	status, err := p.request(ctx, http.MethodHead, location)
	// Many servers refuse a HEAD request or close the connection, and yet answer GET.
	if status >= http.StatusBadRequest || err != nil && ctx.Err() == nil && !errors.Is(err, errLocalAddress) {
		status, err = p.request(ctx, http.MethodGet, location)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		if urlErr.Op == "parse" {
			return probeResult{Result: outcomeUnsure, Detail: "only a browser can request it: " + urlErr.Err.Error()}
		}
		err = urlErr.Err
	}
	switch {
	case err == nil:
	case errors.Is(err, errLocalAddress):
		return probeResult{Result: outcomeSkipped, Detail: errLocalAddress.Error()}
	case checkCtx.Err() != nil:
		return probeResult{Result: outcomeUnchecked, Detail: "the check ended first"}
	case ctx.Err() != nil:
		return probeResult{Result: outcomeDead, Detail: fmt.Sprintf("no answer within %s", p.timeout)}
	default:
		return probeResult{Result: outcomeDead, Detail: fmt.Sprintf("%.300v", err)}
	}
	probed := probeResult{Result: outcomeDead, StatusCode: status, Detail: strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))}
	switch {
	case status < http.StatusBadRequest:
		probed.Result = outcomeOK
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired,
		status == http.StatusTooManyRequests, status > 599:
		probed.Result = outcomeUnsure
	}
	return probed
}

// request returns the status that a URL ends at, after any redirects. It first normalizes the URL
// as a browser would.
func (p *prober) request(ctx context.Context, method, location string) (status int, err error) {
	if parsed, err := whatwg.Parse(location); err == nil {
		location = parsed.Href(true)
	}
	request, err := http.NewRequestWithContext(ctx, method, location, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", "kubectl-shortlink/"+version.String()+" (link check bot)")
	// Some sites redirect in a loop unless the client returns their cookie.
	jar, err := cookiejar.New(nil)
	if err != nil {
		return 0, err
	}
	httpClient := http.Client{Transport: p, Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would pass on the previous URL, whose query may hold a token
		switch {
		case next.URL.Scheme != "http" && next.URL.Scheme != "https":
			return http.ErrUseLastResponse
		case len(via) > maxRedirects:
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return nil
	}}
	response, err := httpClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
