package faults_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/gomega"
)

// watched are the resources whose watches freeze and break.
var watched = []string{"shortlinks", "codeclaims", "linkdomains", "linkblocks", "namespaces"}

// watchBreak is a way in which a watch ends before its next event.
type watchBreak int

const (
	// hangUp closes the watch, so that the program resumes it.
	hangUp watchBreak = iota + 1
	// expire loses the watch's next events, so that the program must list again.
	expire
)

func (l *connection) breakWatch(resource string, how watchBreak) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.breaking[resource] = how
}

func (l *connection) takeBreak(resource string) watchBreak {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer delete(l.breaking, resource)
	if l.healed.Load() {
		return 0
	}
	return l.breaking[resource]
}

// readKind tells apart the requests of an informer.
type readKind int

const (
	listRequest readKind = iota
	watchRequest
	// checkRequest asks only for the cluster's revision.
	checkRequest
)

func kindOf(r *http.Request) readKind {
	switch query := r.URL.Query(); {
	case query.Has("fieldSelector"):
		return checkRequest
	case query.Has("watch") && !query.Has("sendInitialEvents"):
		return watchRequest
	}
	return listRequest
}

// readFailure is an error status for one list or one watch.
type readFailure struct {
	kind readKind
	code int
}

// failRead returns a fault that breaks watches until a request that follows has got the failure. Lists and
// watches get no random errors, as other requests do, because client-go's backoff would grow to a minute
// and the run would only sit idle.
func failRead(failure readFailure) fault {
	how := map[readKind]watchBreak{listRequest: expire, watchRequest: hangUp}[failure.kind]
	return func(_ context.Context, w *world, rng *rand.Rand) (victim string) {
		hit := make(chan string, 1)
		w.readFailures.Store(failure, hit)
		var broken time.Time
		Eventually(func() <-chan string {
			if time.Since(broken) > 2*time.Second {
				anyConnection(rng, w.pods()).breakWatch(pick(rng, watched[:2]), how)
				broken = time.Now()
			}
			return hit
		}).WithTimeout(time.Minute).Should(Receive(&victim))
		return victim
	}
}

// failIfArmed returns the status code of a failure that is armed for this request, or 0.
func (l *connection) failIfArmed(r *http.Request) int {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError} {
		failure := readFailure{kindOf(r), code}
		if code == http.StatusInternalServerError && r.URL.Query().Has("sendInitialEvents") {
			// A program takes this for a refusal to stream, so the plain list that follows must fail too.
			if _, armed := l.readFailures.Load(failure); armed {
				return code
			}
		} else if hit, armed := l.readFailures.LoadAndDelete(failure); armed {
			hit.(chan string) <- l.name + " " + r.URL.RequestURI()
			return code
		}
	}
	return 0
}

// read passes on a list or a watch.
func (l *connection) read(next http.RoundTripper, r *http.Request, resource string) (*http.Response, error) {
	if l.noStreamingLists && r.URL.Query().Has("sendInitialEvents") {
		l.trace.count(plainLists)
		return errorResponse(r, http.StatusUnprocessableEntity, "Invalid"), nil
	}
	switch code := l.failIfArmed(r); code {
	case http.StatusTooManyRequests:
		return errorResponse(r, code, "TooManyRequests"), nil
	case http.StatusInternalServerError:
		return errorResponse(r, code, "InternalError"), nil
	}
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
		}
		switch l.takeBreak(resource) {
		case hangUp:
			return nil
		case expire:
			_, err = fmt.Fprintf(to, `{"type":"ERROR","object":%s}`+"\n", status(http.StatusGone, "Expired"))
			return err
		}
		if _, err := to.Write(event); err != nil {
			return err
		}
	}
}
