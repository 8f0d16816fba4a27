package watch

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// streaming lists and watches a resource whose objects have the type of empty. It decodes watch events
// itself, because client-go parses each event twice as many times in order to find out its kind. That cost
// adds up, since every replica reads every event.
func streaming(client *rest.RESTClient, resource string, empty runtime.Object) *cache.ListWatch {
	source := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
	source.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
		options.Watch = true
		body, err := open(ctx, client.Get().Resource(resource).VersionedParams(&options, metav1.ParameterCodec).SetHeader("Accept", runtime.ContentTypeJSON))
		if err != nil {
			return nil, err
		}
		reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
		return apiwatch.NewStreamWatcher(&events{body: body, decoder: json.NewDecoder(body), empty: empty}, reporter), nil
	}
	return source
}

// open starts a watch. If the connection is closed or times out, it tries up to ten times, because an
// informer would react to the error by listing everything again.
func open(ctx context.Context, request *rest.Request) (io.ReadCloser, error) {
	for attempt := 1; ; attempt++ {
		body, err := request.Stream(ctx)
		if attempt == 10 || !utilnet.IsProbableEOF(err) && !utilnet.IsTimeout(err) {
			return body, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Second):
		}
	}
}

// events decodes the stream of JSON events in the response to a watch.
type events struct {
	body    io.Closer
	decoder *json.Decoder
	empty   runtime.Object
	last    struct {
		Type   apiwatch.EventType `json:"type"`
		Object json.RawMessage    `json:"object"`
	}
}

func (e *events) Decode() (apiwatch.EventType, runtime.Object, error) {
	if err := e.decoder.Decode(&e.last); err != nil {
		return "", nil, err
	}
	object := e.empty.DeepCopyObject()
	if e.last.Type == apiwatch.Error {
		object = &metav1.Status{}
	}
	return e.last.Type, object, json.Unmarshal(e.last.Object, object)
}

func (e *events) Close() { _ = e.body.Close() }
