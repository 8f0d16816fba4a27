package faults_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// These failures can be injected into a single request.
const (
	lostReply   = "write done, reply lost"
	lateWrite   = "write failed, and done later"
	throttled   = "429"
	serverError = "500"
)

// commonFailures must happen in even the shortest run.
var commonFailures = []string{
	lostReply, lateWrite, throttled, serverError,
	"crash before POST codeclaims", "crash after POST codeclaims", "crash before PUT status", "crash after PUT status",
}

var errCut = errors.New("the connection was cut")

// connection is one process's connection to the API server. Faults are injected into its requests and
// watches.
type connection struct {
	*world
	name string
	// isolated redirects the process's Leases to another namespace, so that it sees no other replica and
	// works on every link.
	isolated bool
	// readOnly makes any request other than a list or a watch a violation.
	readOnly bool
	// noStreamingLists refuses streaming lists, as Kubernetes 1.33 does.
	noStreamingLists bool
	// registry holds the process's metrics.
	registry *prometheus.Registry
	// crashed is closed when the process has crashed. None of its requests reaches the server after that.
	crashed <-chan struct{}
	crash   func()

	mu       sync.Mutex
	rng      *rand.Rand
	until    map[string]time.Time  // when each state ends
	breaking map[string]watchBreak // the resources whose watch is about to end
}

// A connection can be in these states for a while. A resource's name is a state too, in which that
// resource's watch is frozen.
const (
	paused       = "paused"
	disconnected = "away"
)

func (l *connection) set(state string, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until[state] = time.Now().Add(d)
}

func (l *connection) is(state string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return state == disconnected && l.outage.Load() || !l.healed.Load() && time.Now().Before(l.until[state])
}

// wait blocks while the connection is in any of the states, and returns false if the process has crashed.
// It ignores deadlines, because a paused process would not notice them either.
func (l *connection) wait(states ...string) (alive bool) {
	for {
		select {
		case <-l.crashed:
			return false
		default:
		}
		if !slices.ContainsFunc(states, l.is) {
			return true
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (l *connection) pickFailure(write bool) (failure string, delay time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	failures := []string{throttled, serverError, lostReply, lateWrite}
	if !write {
		failures = failures[:2]
	}
	if i := l.rng.IntN(80); i < len(failures) && !l.healed.Load() {
		failure = failures[i]
	}
	return failure, time.Duration(l.rng.IntN(300)) * time.Millisecond
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *connection) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		resource, named := resourceOf(r)
		write := r.Method != http.MethodGet
		if l.readOnly && (write || named) {
			l.visits.report(violation{promise: cheapClicks, detail: fmt.Sprintf("%s sent %s %s", l.name, r.Method, r.URL.Path)})
		}
		if l.isolated && resource == "leases" {
			r.URL.Path = strings.Replace(r.URL.Path, local.Namespace, isolatedNamespace, 1)
		}
		if write {
			r = r.WithContext(context.WithoutCancel(r.Context())) // a write that was sent cannot be cancelled
		}
		switch {
		case resource == "" && l.wait(paused, disconnected):
			return next.RoundTrip(r) // Discovery waits, since a controller that cannot start only exits.
		case !l.wait(paused) || l.is(disconnected):
			return nil, errCut
		case !write && !named && resource != "leases":
			return l.read(next, r, resource)
		}
		return l.send(next, r, resource)
	})
}

func (l *connection) send(next http.RoundTripper, r *http.Request, resource string) (*http.Response, error) {
	write, what := r.Method != http.MethodGet, r.Method+" "+resource
	if write && resource != "leases" {
		l.writes.Add(1)
	}
	if l.crashIfArmed("crash before " + what) {
		return nil, errCut
	}
	failure, delay := l.pickFailure(write)
	if failure != "" {
		l.trace.happened(failure, l.name+" "+r.Method+" "+r.URL.Path)
	}
	switch failure {
	case throttled:
		return errorResponse(r, http.StatusTooManyRequests, "TooManyRequests"), nil
	case serverError:
		return errorResponse(r, http.StatusInternalServerError, "InternalError"), nil
	case lateWrite:
		return errorResponse(r, http.StatusGatewayTimeout, "Timeout"), l.sendLater(next, r, delay)
	}

	response, err := next.RoundTrip(r)
	if err == nil && (response.StatusCode < 300 && l.crashIfArmed("crash after "+what) || failure == lostReply || !l.wait(paused)) {
		return nil, errors.Join(errCut, response.Body.Close())
	}
	return response, err
}

// crashIfArmed crashes the process, and returns true, if a crash is armed for this point.
func (l *connection) crashIfArmed(point string) bool {
	if _, set := l.crashPoints.LoadAndDelete(point); !set || l.healed.Load() {
		return false
	}
	l.trace.happened(point, l.name)
	l.crash()
	return true
}

func (l *connection) sendLater(next http.RoundTripper, r *http.Request, delay time.Duration) error {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	l.lateWrites.Add(1)
	time.AfterFunc(delay, func() {
		defer l.lateWrites.Add(-1)
		if response, err := next.RoundTrip(r); err == nil {
			response.Body.Close()
		}
	})
	return err
}

// resourceOf returns what a request is for, or "" for discovery, and whether it names one object.
func resourceOf(r *http.Request) (resource string, named bool) {
	segments := strings.Split(r.URL.Path, "/")
	known := append([]string{"status", "leases", "configmaps", "secrets", "events", "namespaces"}, watched...)
	for i, segment := range slices.Backward(segments) {
		if slices.Contains(known, segment) {
			return segment, i < len(segments)-1 || segment == "status"
		}
	}
	return "", false
}

func status(code int, reason string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected","reason":%q,"code":%d}`, reason, code)
}

func errorResponse(r *http.Request, code int, reason string) *http.Response {
	return &http.Response{
		Request: r, StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(status(code, reason))),
	}
}
