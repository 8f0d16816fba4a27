package watch

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// object is an API object of any kind.
type object interface {
	runtime.Object
	metav1.Object
}

// event is one change to an object, or a bookmark.
type event struct {
	kind   apiwatch.EventType
	object object
}

// events is a stream of events that ends at its first error. Each is decoded only when it is asked for.
type events = iter.Seq2[event, error]

// resource makes the requests for one kind of object, in all namespaces.
type resource struct {
	client *rest.RESTClient
	// group is the path of the API group and version, and name is the resource's plural name.
	group, name string
	namespaced  bool
	// empty has the type into which objects are decoded.
	empty object
}

func (r resource) newObject() object { return r.empty.DeepCopyObject().(object) }

func (r resource) request(options metav1.ListOptions) *rest.Request {
	return r.client.Get().AbsPath(r.group).Resource(r.name).
		VersionedParams(&options, metav1.ParameterCodec).SetHeader("Accept", runtime.ContentTypeJSON)
}

// watch opens a watch, and calls opened once the server has accepted it. It decodes the events itself,
// because client-go parses each event twice as many times in order to find out its kind. That cost adds
// up, since every replica reads every event.
func (r resource) watch(ctx context.Context, options metav1.ListOptions, opened func()) events {
	options.Watch = true
	return func(yield func(event, error) bool) {
		body, err := open(ctx, r.request(options))
		if err != nil {
			yield(event{}, err)
			return
		}
		defer body.Close()
		opened()
		decoder := json.NewDecoder(body)
		var line eventJSON
		for {
			if err := decoder.Decode(&line); err != nil {
				if !isHangUp(err) {
					yield(event{}, err)
				}
				return
			}
			if e, err := line.decode(r.newObject()); !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// eventJSON is one line of the response to a watch.
type eventJSON struct {
	Type   apiwatch.EventType `json:"type"`
	Object json.RawMessage    `json:"object"`
}

func (e *eventJSON) decode(into object) (event, error) {
	if e.Type != apiwatch.Error {
		return event{e.Type, into}, json.Unmarshal(e.Object, into)
	}
	failure := &apierrors.StatusError{}
	if err := json.Unmarshal(e.Object, &failure.ErrStatus); err != nil {
		return event{}, err
	}
	return event{}, failure
}

// open sends a request. If the connection is closed or times out, it tries up to ten times, because an
// informer would react to the error by listing everything again.
func open(ctx context.Context, request *rest.Request) (io.ReadCloser, error) {
	for attempt := 1; ; attempt++ {
		body, err := request.Stream(ctx)
		if attempt == 10 || !isHangUp(err) || !sleep(ctx, time.Second) {
			return body, err
		}
	}
}

// sleep waits for d, and returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// hasStatus reports whether err is an answer of the server, rather than a failure to get one.
func hasStatus(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}

func isHangUp(err error) bool { return utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) }
