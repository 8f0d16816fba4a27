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
	maxTargetRedirects   = 10
	maxTargetHeaderBytes = 256 << 10
)

type targetVerdict string

const (
	targetOK   targetVerdict = "OK"
	targetDead targetVerdict = "Dead"
	// targetUnsure is a server that turned this program away, and may let a person in.
	targetUnsure    targetVerdict = "Unsure"
	targetSkipped   targetVerdict = "Skipped"
	targetUnchecked targetVerdict = "Unchecked"
)

type targetHealth struct {
	Result     targetVerdict `json:"result"`
	StatusCode int           `json:"statusCode,omitempty"`
	Detail     string        `json:"detail"`
}

var errLocalAddress = errors.New("it leads to a loopback or link-local address: give --allow-local to request it")

// targetProber requests targets with none of the user's credentials, and reads no body.
type targetProber struct {
	direct, proxied *http.Transport
	timeout         time.Duration
}

func newTargetProber(timeout time.Duration, allowLocal bool) *targetProber {
	var dialer net.Dialer
	if !allowLocal {
		// Others wrote the targets. The address is judged as it is dialled, so no name or redirect gets past.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(address)
			if ip := to.Addr().Unmap(); err != nil || !ip.IsGlobalUnicast() {
				return errLocalAddress
			}
			return nil
		}
	}
	direct := &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, DisableKeepAlives: true, MaxResponseHeaderBytes: maxTargetHeaderBytes}
	// The user's own proxy may well be on loopback.
	proxied := direct.Clone()
	proxied.DialContext, proxied.Proxy = nil, http.ProxyFromEnvironment
	return &targetProber{direct: direct, proxied: proxied, timeout: timeout}
}

func (p *targetProber) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, _ := http.ProxyFromEnvironment(request); proxy != nil {
		return p.proxied.RoundTrip(request)
	}
	return p.direct.RoundTrip(request)
}

func (p *targetProber) probe(whole context.Context, location string) targetHealth {
	ctx, cancel := context.WithTimeout(whole, p.timeout)
	defer cancel()
	status, err := p.request(ctx, http.MethodHead, location)
	// Many servers refuse HEAD, or drop it, and answer GET.
	if status >= http.StatusBadRequest || err != nil && ctx.Err() == nil && !errors.Is(err, errLocalAddress) {
		status, err = p.request(ctx, http.MethodGet, location)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Op == "parse" {
			return targetHealth{Result: targetUnsure, Detail: "only a browser can request it: " + failure.Err.Error()}
		}
		err = failure.Err
	}
	switch {
	case err == nil:
	case errors.Is(err, errLocalAddress):
		return targetHealth{Result: targetSkipped, Detail: errLocalAddress.Error()}
	case whole.Err() != nil:
		return targetHealth{Result: targetUnchecked, Detail: "the check ended first"}
	case ctx.Err() != nil:
		return targetHealth{Result: targetDead, Detail: fmt.Sprintf("no answer within %s", p.timeout)}
	default:
		return targetHealth{Result: targetDead, Detail: fmt.Sprintf("%.300v", err)}
	}
	health := targetHealth{Result: targetDead, StatusCode: status, Detail: strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))}
	switch {
	case status < http.StatusBadRequest:
		health.Result = targetOK
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired,
		status == http.StatusTooManyRequests, status > 599:
		health.Result = targetUnsure
	}
	return health
}

func (p *targetProber) request(ctx context.Context, method, location string) (status int, err error) {
	if asBrowsers, err := whatwg.Parse(location); err == nil {
		location = asBrowsers.Href(true)
	}
	request, err := http.NewRequestWithContext(ctx, method, location, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", "kubectl-shortlink/"+version.String()+" (link check bot)")
	// Some sites redirect for ever unless their cookie comes back.
	jar, err := cookiejar.New(nil)
	if err != nil {
		return 0, err
	}
	web := http.Client{Transport: p, Jar: jar, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		next.Header.Del("Referer") // a target's query may hold a token
		switch {
		case next.URL.Scheme != "http" && next.URL.Scheme != "https":
			return http.ErrUseLastResponse
		case len(before) > maxTargetRedirects:
			return fmt.Errorf("it redirects more than %d times", maxTargetRedirects)
		}
		return nil
	}}
	response, err := web.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
