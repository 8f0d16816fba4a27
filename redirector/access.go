package redirector

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// refusalWait is how long a starting redirector gives the API server to refuse it, before it serves the snapshot.
const refusalWait = time.Second

// access learns, from the answers to the watches' own requests, whether the redirector is forbidden
// to read the cluster. A snapshot is meant for an outage. It must not hide missing rights, since
// the redirector would then never learn of a link that was taken down.
//
// Only 403 counts. An API server that has lost etcd cannot check a service account's token and
// answers 401, so that is taken for an outage.
type access struct {
	forbidden atomic.Bool
	// known is closed once a request was forbidden or could not be delivered.
	known chan struct{}
	once  sync.Once
}

// observeAccess returns a copy of cfg whose requests are observed.
func observeAccess(cfg *rest.Config) (*rest.Config, *access) {
	a := &access{known: make(chan struct{})}
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return observedTransport{next, a} })
	return cfg, a
}

// isForbidden waits until that is known or ctx ends.
func (a *access) isForbidden(ctx context.Context) bool {
	select {
	case <-a.known:
	case <-ctx.Done():
	}
	return a.forbidden.Load()
}

type observedTransport struct {
	next   http.RoundTripper
	access *access
}

func (t observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	forbidden := err == nil && response.StatusCode == http.StatusForbidden
	if forbidden {
		t.access.forbidden.Store(true)
	}
	if forbidden || err != nil {
		t.access.once.Do(func() { close(t.access.known) })
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath, to close its idle connections.
func (t observedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
