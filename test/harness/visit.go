package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// transport never follows a redirect and uses no proxy, so a target is never requested.
var transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16}

// Visitor sends requests to one redirector, whatever host their URLs name.
type Visitor struct {
	// Address is the redirector's host:port.
	Address string
}

// Answer is what a visitor got.
type Answer struct {
	Status   int
	Location string
	Header   http.Header
	Body     string
}

// VisitOption changes a request before it is sent.
type VisitOption func(*http.Request)

// WithHeader sets a request header.
func WithHeader(name, value string) VisitOption {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

// WithHost sends another Host than the URL's.
func WithHost(host string) VisitOption {
	return func(r *http.Request) { r.Host = host }
}

// WithMethod uses another method than GET.
func WithMethod(method string) VisitOption {
	return func(r *http.Request) { r.Method = method }
}

// Visit asks the redirector for a short URL, whose host goes into the Host header.
func (v Visitor) Visit(shortURL string, options ...VisitOption) (Answer, error) {
	parsed, err := url.Parse(shortURL)
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+v.Address+parsed.RequestURI(), nil)
	if err != nil {
		return Answer{}, err
	}
	request.Host = parsed.Host
	for _, option := range options {
		option(request)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Answer{}, fmt.Errorf("visit %s: %w", shortURL, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{}, fmt.Errorf("read the answer to %s: %w", shortURL, err)
	}
	return Answer{Status: response.StatusCode, Location: response.Header.Get("Location"), Header: response.Header, Body: string(body)}, nil
}

// Visiting is Visit in the shape that Eventually and Consistently poll.
func (v Visitor) Visiting(shortURL string, options ...VisitOption) func() (Answer, error) {
	return func() (Answer, error) { return v.Visit(shortURL, options...) }
}

// RedirectTo matches a 302 whose Location is exactly the one given.
func RedirectTo(location string) types.GomegaMatcher {
	return And(HaveField("Status", http.StatusFound), HaveField("Location", location))
}

// Refuse matches an answer with the given status and no Location.
func Refuse(status int) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Location", ""))
}
