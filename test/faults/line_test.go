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

// What can befall a request.
const (
	lostReply   = "write done, reply lost"
	lateWrite   = "write failed, and done later"
	throttled   = "429"
	serverError = "500"
)

// commonMishaps are those that even the shortest run meets.
var commonMishaps = []string{
	lostReply, lateWrite, throttled, serverError,
	"crash before POST codeclaims", "crash after POST codeclaims", "crash before PUT status", "crash after PUT status",
}

var errCut = errors.New("the connection was cut")

// line is one process's connection to the API server, on which things go wrong.
type line struct {
	*world
	name string
	// estranged sends its Leases elsewhere, so that it believes itself alone and works on every link.
	estranged bool
	readOnly  bool
	// cut is closed when the process has crashed. Nothing more of it reaches the server.
	cut   <-chan struct{}
	crash func()

	mu     sync.Mutex
	dice   *rand.Rand
	until  map[string]time.Time // of paused, away, or a frozen resource
	expire map[string]bool      // the resources whose watch must list again
}

// The states that a line is in for a while.
const (
	paused = "paused"
	away   = "away"
)

func (l *line) set(state string, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until[state] = time.Now().Add(d)
}

func (l *line) is(state string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.healed.Load() && time.Now().Before(l.until[state])
}

// relist makes the watch of a resource lose its next events.
func (l *line) relist(resource string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expire[resource] = true
}

func (l *line) mustRelist(resource string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer delete(l.expire, resource)
	return l.expire[resource] && !l.healed.Load()
}

// wait lasts as long as any of the states does. It heeds no deadline, as a stopped process does not.
func (l *line) wait(states ...string) (alive bool) {
	for {
		select {
		case <-l.cut:
			return false
		default:
		}
		if !slices.ContainsFunc(states, l.is) {
			return true
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (l *line) roll(write bool) (mishap string, delay time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	mishaps := []string{throttled, serverError, lostReply, lateWrite}
	if !write {
		mishaps = mishaps[:2]
	}
	if i := l.dice.IntN(80); i < len(mishaps) && !l.healed.Load() {
		mishap = mishaps[i]
	}
	return mishap, time.Duration(l.dice.IntN(300)) * time.Millisecond
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *line) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		resource, named := resourceOf(r)
		write := r.Method != http.MethodGet
		if l.readOnly && (write || named) {
			l.visits.complain(breach{promise: cheapClicks, detail: fmt.Sprintf("%s sent %s %s", l.name, r.Method, r.URL.Path)})
		}
		if l.estranged && resource == "leases" {
			r.URL.Path = strings.Replace(r.URL.Path, local.Namespace, elsewhere, 1)
		}
		if write {
			r = r.WithContext(context.WithoutCancel(r.Context())) // once sent, it cannot be called back
		}
		if !l.wait(paused) || l.is(away) {
			return nil, errCut
		}
		// A watch that fails backs off for up to a minute, which would only make the run idle.
		if resource == "" || !write && !named && resource != "leases" {
			return l.watch(next, r, resource)
		}
		return l.send(next, r, resource)
	})
}

func (l *line) send(next http.RoundTripper, r *http.Request, resource string) (*http.Response, error) {
	write, what := r.Method != http.MethodGet, r.Method+" "+resource
	if write && resource != "leases" {
		l.writes.Add(1)
	}
	if l.spring("crash before " + what) {
		return nil, errCut
	}
	mishap, delay := l.roll(write)
	if mishap != "" {
		l.trace.happened(mishap, l.name+" "+r.Method+" "+r.URL.Path)
	}
	switch mishap {
	case throttled:
		return refusal(r, http.StatusTooManyRequests, "TooManyRequests"), nil
	case serverError:
		return refusal(r, http.StatusInternalServerError, "InternalError"), nil
	case lateWrite:
		return refusal(r, http.StatusGatewayTimeout, "Timeout"), l.sendLater(next, r, delay)
	}

	response, err := next.RoundTrip(r)
	if err == nil && (response.StatusCode < 300 && l.spring("crash after "+what) || mishap == lostReply || !l.wait(paused)) {
		return nil, errors.Join(errCut, response.Body.Close())
	}
	return response, err
}

// spring crashes the process if a trap is set for this moment.
func (l *line) spring(trap string) bool {
	if _, set := l.traps.LoadAndDelete(trap); !set || l.healed.Load() {
		return false
	}
	l.trace.happened(trap, l.name)
	l.crash()
	return true
}

func (l *line) sendLater(next http.RoundTripper, r *http.Request, delay time.Duration) error {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	l.late.Add(1)
	time.AfterFunc(delay, func() {
		defer l.late.Add(-1)
		if response, err := next.RoundTrip(r); err == nil {
			response.Body.Close()
		}
	})
	return err
}

func (l *line) watch(next http.RoundTripper, r *http.Request, resource string) (*http.Response, error) {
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
func (l *line) forward(to io.Writer, events *bufio.Reader, resource string) error {
	for {
		event, err := events.ReadBytes('\n')
		switch {
		case err != nil:
			return err
		case !l.wait(paused, resource), l.is(away):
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

func refusal(r *http.Request, code int, reason string) *http.Response {
	return &http.Response{
		Request: r, StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(status(code, reason))),
	}
}
