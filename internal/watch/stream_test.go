package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func TestAWatchOutlastsAHangUpAndReportsThatItIsTooOld(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintln(w, `{"type":"ADDED","object":{"metadata":{"name":"wiki"},"status":{"code":"w"}}}`)
		fmt.Fprintln(w, `{"type":"ERROR","object":{"status":"Failure","reason":"Expired","code":410}}`)
	}))
	defer server.Close()
	client, err := NewRESTClient(&rest.Config{Host: server.URL}, v1.GroupVersion, v1.AddToScheme)
	if err != nil {
		t.Fatal(err)
	}
	watcher, err := streaming(client, "shortlinks", &v1.ShortLink{}).WatchWithContext(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer watcher.Stop()
	if link, ok := (<-watcher.ResultChan()).Object.(*v1.ShortLink); !ok || link.Name != "wiki" || link.Status.Code != "w" {
		t.Errorf("the first event has %+v", link)
	}
	if err := apierrors.FromObject((<-watcher.ResultChan()).Object); !apierrors.IsResourceExpired(err) {
		t.Errorf("the second has %v", err)
	}
}
