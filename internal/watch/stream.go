package watch

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// streaming lists and watches a resource whose objects are like empty. client-go's own watch
// reads each event twice as often, to find out what kind it is, and every replica reads every event.
func streaming(client *rest.RESTClient, resource string, empty runtime.Object) *cache.ListWatch {
	source := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
	source.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
		options.Watch = true
		body, err := client.Get().Resource(resource).VersionedParams(&options, metav1.ParameterCodec).
			SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
		if utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) {
			return apiwatch.NewEmptyWatch(), nil // so that it resumes, with no need to list again
		} else if err != nil {
			return nil, err
		}
		reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
		return apiwatch.NewStreamWatcher(&events{body: body, decoder: json.NewDecoder(body), empty: empty}, reporter), nil
	}
	return source
}

// events decodes a watch.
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
