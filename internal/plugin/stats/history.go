package stats

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

const (
	historyPath     = "urlshortener/v1/url/history"
	historyTimeout  = 30 * time.Second
	maxAttempts     = 5
	maxHistoryBytes = 16 << 20 // the limit for one page
	maxHistoryPages = 50_000
)

var errNoToken = errors.New("your kubeconfig has no token, and the API takes nothing else: give --token, such as one from kubectl create token")

// historyClient reads the REST API's history, which lists links with their clicks. It authenticates
// with the user's Kubernetes token.
type historyClient struct {
	base       *url.URL
	httpClient *http.Client
}

type historyPage struct {
	TotalItems    int    `json:"totalItems"`
	NextPageToken string `json:"nextPageToken"`
	Kind          string `json:"kind"`
	Items         []struct {
		ID        string            `json:"id"`
		Analytics *historyAnalytics `json:"analytics"`
	} `json:"items"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

type historyAnalytics struct {
	AllTime  historyPeriod `json:"allTime"`
	Month    historyPeriod `json:"month"`
	Week     historyPeriod `json:"week"`
	Day      historyPeriod `json:"day"`
	TwoHours historyPeriod `json:"twoHours"`
}

type historyPeriod struct {
	Clicks    int64         `json:"shortUrlClicks,string"`
	LastClick time.Time     `json:"lastClick"`
	Referrers historyCounts `json:"referrers"`
	Countries historyCounts `json:"countries"`
	Browsers  historyCounts `json:"browsers"`
	Platforms historyCounts `json:"platforms"`
}

type historyCounts []struct {
	ID    string `json:"id"`
	Count int64  `json:"count,string"`
}

func (counts historyCounts) byValue() map[string]int64 {
	values := map[string]int64{}
	for _, count := range counts {
		values[count.ID] = count.Count
	}
	return values
}

// newHistoryClient returns a client for the API at address. It makes sure that the user's token
// goes to that address only, and in plain text only to loopback.
func newHistoryClient(cluster cli.Cluster, address, caFile string) (*historyClient, error) {
	base, err := url.Parse(address)
	// The error does not quote the address, because an invalid one may hold a token.
	if err != nil || len(address) > v1.MaxTargetLength || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" ||
		base.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("--api-url must be the REST API's address, with no user or query: write one such as https://shortlink-api.example.com")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	if base.Scheme == "http" {
		errPlainHTTP := errors.New("--api-url would send your token over plain HTTP: use https, or a port-forward to 127.0.0.1")
		if ip, _ := netip.ParseAddr(base.Hostname()); !ip.IsLoopback() && base.Hostname() != "localhost" {
			return nil, errPlainHTTP
		}
		dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			if to, _ := netip.ParseAddrPort(address); !to.Addr().IsLoopback() {
				return errPlainHTTP // the name localhost could resolve to any address
			}
			return nil
		}}
		transport.Proxy, transport.DialContext = nil, dialer.DialContext
	}
	if caFile != "" {
		authorities, err := cert.NewPool(caFile)
		if err != nil {
			return nil, fmt.Errorf("--api-certificate-authority: %w: name a PEM file", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	}
	config, err := cluster.RESTConfig()
	if err != nil {
		return nil, err
	}
	if config.Impersonate.UserName != "" {
		return nil, errors.New("the REST API cannot impersonate: leave out --as, and give that user's --token")
	}
	// client-go's wrappers add the token, whether it comes from a file, a credential plugin or an auth provider.
	authenticated, err := rest.HTTPWrappersForConfig(config, bearerOnly{transport})
	if err != nil {
		return nil, fmt.Errorf("read your credentials: %w: give --token", err)
	}
	// A redirect would take the token to an address that the user did not name.
	refuseRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &historyClient{base: base, httpClient: &http.Client{Transport: authenticated, Timeout: historyTimeout, CheckRedirect: refuseRedirects}}, nil
}

// bearerOnly refuses any request that has no bearer token, so that a password in the kubeconfig is
// never sent to the API.
type bearerOnly struct{ next http.RoundTripper }

func (b bearerOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.Header.Get("Authorization"), "Bearer ") {
		return nil, errNoToken
	}
	return b.next.RoundTrip(request)
}

// read returns the analytics of a namespace's links in a domain, by short URL.
func (h *historyClient) read(ctx context.Context, namespace, domain string, progress io.Writer) (map[string]*historyAnalytics, error) {
	history := map[string]*historyAnalytics{}
	query := url.Values{"namespace": {namespace}, "domain": {domain}, "projection": {"FULL"}, "prettyPrint": {"false"}}
	for n := range maxHistoryPages {
		page, err := h.fetchPage(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("read the clicks of namespace %q in domain %q from %s: %w", namespace, domain, h.base, err)
		}
		for _, item := range page.Items {
			if item.Analytics == nil {
				return nil, fmt.Errorf("the API at %s has no statistics: ask an administrator to give it the redirector's --stats-database", h.base)
			}
			history[item.ID] = item.Analytics
		}
		if page.NextPageToken == "" {
			return history, nil
		}
		if n%10 == 0 {
			fmt.Fprintf(progress, "Read %d of %d links of namespace %q.\n", len(history), page.TotalItems, namespace)
		}
		query.Set("start-token", page.NextPageToken)
	}
	return nil, fmt.Errorf("the history of namespace %q at %s has over %d pages: check --api-url", namespace, h.base, maxHistoryPages)
}

// fetchPage requests one page. It retries while the API is limiting the request rate or is still
// starting.
func (h *historyClient) fetchPage(ctx context.Context, query url.Values) (*historyPage, error) {
	for attempt := 1; ; attempt++ {
		page, status, err := h.request(ctx, query)
		if attempt == maxAttempts || status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
			return page, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (h *historyClient) request(ctx context.Context, query url.Values) (page *historyPage, status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.base.JoinPath(historyPath).String()+"?"+query.Encode(), nil)
	if err != nil {
		return nil, 0, err
	}
	response, err := h.httpClient.Do(request)
	if errors.Is(err, errNoToken) {
		return nil, 0, errNoToken
	} else if err != nil {
		return nil, 0, fmt.Errorf("%w: check --api-url and --api-certificate-authority", errors.Unwrap(err))
	}
	defer response.Body.Close()
	page, status = &historyPage{}, response.StatusCode
	err = json.NewDecoder(io.LimitReader(response.Body, maxHistoryBytes)).Decode(page)
	switch {
	case status/100 == 3:
		return nil, status, errors.New("it redirects, and your token goes to no other address: give the API's own as --api-url")
	case page.Error.Message != "":
		return nil, status, fmt.Errorf("it answered %d: %.500s", status, cli.Printable(page.Error.Message))
	case err != nil || status != http.StatusOK || page.Kind != "urlshortener#urlHistory":
		return nil, status, fmt.Errorf("it answered %d, and no history of up to %d MiB: check that --api-url is the REST API", status, maxHistoryBytes>>20)
	}
	return page, status, nil
}
