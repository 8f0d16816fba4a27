package watch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// The tests of this package script the answers that a real API server cannot be made to give at a chosen
// moment, and run on a simulated clock. test/watching has those against a real one.

// call is one request to the scripted server. The test answers it.
type call struct {
	query url.Values
	body  *io.PipeWriter
	reply chan reply
}

type reply struct {
	status int
	err    error
}

// script connects a real informer of links to a test that plays the API server.
type script struct {
	*testing.T
	calls    chan *call
	informer cache.SharedInformer
	registry *prometheus.Registry

	mu          sync.Mutex
	transformed []string
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	reader, writer := io.Pipe()
	context.AfterFunc(r.Context(), func() { writer.CloseWithError(r.Context().Err()) })
	c := &call{query: r.URL.Query(), body: writer, reply: make(chan reply, 1)}
	for calls := s.calls; ; calls = nil {
		select {
		case calls <- c:
		case answer := <-c.reply:
			if answer.err != nil {
				return nil, answer.err
			}
			return &http.Response{StatusCode: answer.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: reader}, nil
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func play(t *testing.T, test func(*script)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &script{T: t, calls: make(chan *call), registry: prometheus.NewRegistry()}
		sources, err := NewSources(&rest.Config{Host: "http://127.0.0.1", Transport: s}, NewHealth(s.registry))
		if err != nil {
			t.Fatal(err)
		}
		s.informer = cache.NewSharedInformer(sources.Links, &v1.ShortLink{}, 0)
		// The default handler sleeps by the real clock.
		_ = s.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
		_ = s.informer.SetTransform(func(object any) (any, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.transformed = append(s.transformed, object.(*v1.ShortLink).Name)
			return object, nil
		})
		go s.informer.RunWithContext(klog.NewContext(t.Context(), logr.Discard()))
		test(s)
	})
}

// These are the kinds of request.
const (
	streamingList = "a streaming list"
	plainList     = "a plain list"
	plainWatch    = "a watch"
	revisionCheck = "a check of the revision"
)

// expect returns the next request, which must be of the given kind.
func (s *script) expect(kind string) *call {
	s.Helper()
	select {
	case c := <-s.calls:
		got := plainList
		switch {
		case c.query.Has("sendInitialEvents"):
			got = streamingList
		case c.query.Has("watch"):
			got = plainWatch
		case c.query.Has("fieldSelector"):
			got = revisionCheck
		}
		if got != kind || got != plainWatch && c.query.Get("resourceVersion") != "" {
			s.Fatalf("got %s with %v, want %s, and no read that may lag", got, c.query, kind)
		}
		return c
	case <-time.After(time.Minute):
		s.Fatalf("no request came, want %s", kind)
		return nil
	}
}

// answer starts the response, and write continues it. Both wait until the informer has dealt with it.
func (c *call) answer(status int, text ...string) *call {
	c.reply <- reply{status: status}
	return c.write(text...)
}

func (c *call) write(text ...string) *call {
	if len(text) > 0 {
		_, _ = io.WriteString(c.body, strings.Join(text, ""))
	}
	synctest.Wait()
	return c
}

func (c *call) end()            { c.body.Close(); synctest.Wait() }
func (c *call) fail(err error)  { c.reply <- reply{err: err}; synctest.Wait() }
func (c *call) refuse(code int) { c.answer(code, status(code)).end() }
func (c *call) atRevision(revision int) {
	c.answer(http.StatusOK, fmt.Sprintf(`{"items":[],"metadata":{"resourceVersion":"%d"}}`, revision)).end()
}

func status(code int) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d}`, code)
}

func link(name string, revision int) string {
	return fmt.Sprintf(`{"metadata":{"name":%q,"resourceVersion":"%d"}}`, name, revision)
}

func line(kind, object string) string {
	return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", kind, object)
}

func endOfList(revision int) string {
	return line("BOOKMARK", fmt.Sprintf(`{"metadata":{"resourceVersion":"%d","annotations":{"k8s.io/initial-events-end":"true"}}}`, revision))
}

// stream answers a streaming list, and returns the watch that it turns into.
func (s *script) stream(revision int, links ...string) *call {
	s.Helper()
	c := s.expect(streamingList).answer(http.StatusOK)
	for _, link := range links {
		c.write(line("ADDED", link))
	}
	return c.write(endOfList(revision))
}

// check compares the cached names and the metrics with those given.
func (s *script) check(names string, healthy, rewinds float64) {
	s.Helper()
	got := map[string]float64{}
	families, _ := s.registry.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			got[family.GetName()] += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	cached := strings.Join(slices.Sorted(slices.Values(s.informer.GetStore().ListKeys())), " ")
	if cached != names || got["shortlink_watch_healthy"] != healthy || got["shortlink_watch_rewinds_total"] != rewinds {
		s.Fatalf("the cache has %q and the metrics are %v, want %q, healthy %v and rewinds %v", cached, got, names, healthy, rewinds)
	}
}

func (s *script) checkTransformed(names ...string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.transformed, names) {
		s.Fatalf("the transform has seen %v, want %v", s.transformed, names)
	}
}
