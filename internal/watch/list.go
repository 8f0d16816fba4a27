package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// pageSize is the number of objects in one page of a list that is read in pages.
const pageSize = 500

var (
	// errCutShort means that the server began to send a list and did not finish it.
	errCutShort = errors.New("the list was cut short")
	// errStopped means that the reader of a list wants no more of it.
	errStopped = errors.New("the list was abandoned")
)

// lister reads all objects of a resource, one at a time, whether or not the server has streaming lists.
//
// Every list is a consistent read, which the API server checks against etcd. So an API server that lags
// behind the others never answers with an older state than one that was seen before.
type lister struct {
	resource
	// paged is true if the last plain list did not finish, as when it outlasts the server's limit of a
	// minute for a request. The next is then read in pages. Lists are not always read that way, because a
	// server before Kubernetes 1.34 fetches pages from etcd, and only a whole list from its cache.
	paged bool
}

// listAndWatch yields every object as added, then the bookmark that ends the initial events, and then
// the changes that follow. options are those of a request for a streaming list.
func (l *lister) listAndWatch(ctx context.Context, options metav1.ListOptions) events {
	options.ResourceVersion = ""
	return func(yield func(event, error) bool) {
		streaming := false
		for e, err := range l.watch(ctx, options, func() {}) {
			if !streaming && isRefusal(err) {
				break
			}
			if streaming = true; !yield(e, err) {
				return
			}
		}
		if streaming {
			return
		}

		version, err := l.list(ctx, func(item object) bool { return yield(event{apiwatch.Added, item}, nil) })
		if errors.Is(err, errStopped) {
			return
		}
		end := l.newObject()
		end.SetResourceVersion(version)
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		if yield(event{apiwatch.Bookmark, end}, err) && err == nil {
			options.ResourceVersion, options.ResourceVersionMatch, options.SendInitialEvents = version, "", nil
			l.watch(ctx, options, func() {})(yield)
		}
	}
}

// isRefusal reports whether err may mean that the server has no streaming lists. It answers 422 if the
// feature is off, and 500 if its etcd is too old. A proxy in front of it may answer anything.
func isRefusal(err error) bool { return hasStatus(err) && !apierrors.IsTooManyRequests(err) }

func (e event) endsList() bool {
	return e.kind == apiwatch.Bookmark && e.object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

// list makes a plain list, and passes each object to add until that returns false. It returns the list's
// resourceVersion.
func (l *lister) list(ctx context.Context, add func(object) bool) (version string, err error) {
	var options metav1.ListOptions
	if l.paged {
		options.Limit = pageSize
	}
	for {
		page, err := l.readPage(ctx, options, add)
		if err != nil {
			l.paged = l.paged || errors.Is(err, errCutShort) || apierrors.IsTimeout(err)
			return "", err
		}
		if options.Continue = page.Continue; page.Continue == "" {
			l.paged = false
			return page.ResourceVersion, nil
		}
	}
}

func (r resource) readPage(ctx context.Context, options metav1.ListOptions, add func(object) bool) (metav1.ListMeta, error) {
	body, err := open(ctx, r.request(options))
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	page, err := r.decodeList(json.NewDecoder(body), add)
	if err != nil && !errors.Is(err, errStopped) {
		err = fmt.Errorf("%w: %w", errCutShort, err)
	}
	return page, err
}

// decodeList reads a list while holding only one of its items at a time. The list's metadata may come
// before or after the items.
func (r resource) decodeList(decoder *json.Decoder, add func(object) bool) (page metav1.ListMeta, err error) {
	err = decodeEach(decoder, '{', func() error {
		field, err := decoder.Token()
		switch {
		case err != nil:
			return err
		case field == "metadata":
			return decoder.Decode(&page)
		case field != "items":
			return decoder.Decode(new(json.RawMessage))
		}
		return decodeEach(decoder, '[', func() error {
			item := r.newObject()
			if err := decoder.Decode(item); err != nil || add(item) {
				return err
			}
			return errStopped
		})
	})
	if err == nil && page.ResourceVersion == "" {
		err = errors.New("it has no resourceVersion")
	}
	return page, err
}

// decodeEach reads a JSON object or array that starts with opening, and calls member to read each member.
// It takes null for an empty one.
func decodeEach(decoder *json.Decoder, opening json.Delim, member func() error) error {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("it has %.40v in place of %v", token, opening)
	}
	for decoder.More() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
