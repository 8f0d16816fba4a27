package faults_test

import (
	"bufio"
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
	// crashed is closed when the process has crashed. None of its requests reaches the server after that.
	crashed <-chan struct{}
	crash   func()

	mu        sync.Mutex
	rng       *rand.Rand
	until     map[string]time.Time // when each state ends
	relisting map[string]bool      // the resources whose watch is about to expire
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
	return !l.healed.Load() && time.Now().Before(l.until[state])
}

// relist makes the watch of a resource lose its next events.
func (l *connection) relist(resource string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.relisting[resource] = true
}

func (l *connection) mustRelist(resource string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer delete(l.relisting, resource)
	return l.relisting[resource] && !l.healed.Load()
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
		if !l.wait(paused) || l.is(disconnected) {
			return nil, errCut
		}
		// Lists and watches get no random errors. client-go would back off for up to a minute, and the run
		// would only sit idle.
		if resource == "" || !write && !named && resource != "leases" {
			return l.watch(next, r, resource)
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

func (l *connection) watch(next http.RoundTripper, r *http.Request, resource string) (*http.Response, error) {
	response, err := next.RoundTrip(r)
	if err != nil || r.URL.Query().Get("watch") != "true" || response.StatusCode != http.StatusOK || !slices.Contains(watched, resource) {
		return response, err
	}
	events := response.Body
	reader, writer := io.Pipe()
	response.Body = reader
	go func() {
		defer events.Close()
		writer.CloseWithError(l.forward(writer, bufio.NewReader(events), resource))
	}()
	return response, nil
}

// forward passes on a watch's events, which are a line of JSON each.
func (l *connection) forward(to io.Writer, events *bufio.Reader, resource string) error {
	for {
		event, err := events.ReadBytes('\n')
		switch {
		case err != nil:
			return err
		case !l.wait(paused, resource), l.is(disconnected):
			return errCut
		case l.mustRelist(resource):
			_, err = fmt.Fprintf(to, `{"type":"ERROR","object":%s}`+"\n", status(http.StatusGone, "Expired"))
			return err
		}
		if _, err := to.Write(event); err != nil {
			return err
		}
	}
}

// watched are the resources whose watches freeze and break.
var watched = []string{"shortlinks", "codeclaims", "linkdomains"}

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
