package watch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// errRelist makes an informer read everything again.
var errRelist = apierrors.NewResourceExpired("the cache may hold changes that the cluster has lost")

// placeholderVersion is a resourceVersion that no object has, so a write that is conditional on it fails.
const placeholderVersion = "1"

// source feeds one informer. It adds two things to the lists and watches of client-go:
//
//   - Objects reach the informer's transform one at a time, so that a list is never in memory whole.
//   - The informer reads everything again after a rewind, which rewind.go describes. It also does so
//     whenever it could not reach the API server, since etcd may have been restored meanwhile and have
//     caught up again.
//
// The informer stops each watch before it starts the next, so only one uses these fields at a time.
type source struct {
	lister
	healthy prometheus.Gauge
	rewinds prometheus.Counter

	delivered delivered
	// rewound is true from the discovery of a rewind until the end of the next list.
	rewound atomic.Bool
	// listFailure is why the last streaming list failed.
	listFailure error
	// lastWatched is when the last watch that worked came to its end.
	lastWatched time.Time
}

func newSource(r resource, health *Health) *cache.ListWatch {
	s := &source{
		lister:    lister{resource: r},
		healthy:   health.healthy.WithLabelValues(r.name),
		rewinds:   health.rewinds.WithLabelValues(r.name),
		delivered: delivered{objects: fingerprints{}},
	}
	return &cache.ListWatch{ListWithContextFunc: s.wholeList, WatchFuncWithContext: s.startWatch}
}

// wholeList is what an informer falls back to when a streaming list fails. It returns that failure, so
// that the informer logs it, backs off and asks for a stream again. It makes a list only for an informer
// that never asks for a stream, as when KUBE_FEATURE_WatchListClient is false.
func (s *source) wholeList(ctx context.Context, _ metav1.ListOptions) (_ runtime.Object, err error) {
	if s.listFailure != nil {
		return nil, s.listFailure
	}
	list, objects := &metainternalversion.List{}, fingerprints{}
	list.ResourceVersion, err = s.list(ctx, func(item object) bool {
		objects.apply(recordOf(event{apiwatch.Added, item}))
		list.Items = append(list.Items, item)
		return true
	})
	if err != nil {
		return nil, err
	}
	s.finishList(ctx, objects, revisionOf(list.ResourceVersion))
	return list, nil
}

// watcher is a watch as an informer sees it.
type watcher struct {
	events  chan apiwatch.Event
	stopped <-chan struct{}
	stop    func()
}

func (w *watcher) ResultChan() <-chan apiwatch.Event { return w.events }
func (w *watcher) Stop()                             { w.stop() }

// send hands an event to the informer, and returns false if that has stopped the watch.
func (w *watcher) send(kind apiwatch.EventType, object runtime.Object) bool {
	select {
	case w.events <- apiwatch.Event{Type: kind, Object: object}:
		return true
	case <-w.stopped:
		return false
	}
}

// startWatch never fails. A failure arrives as an event, after which an informer resumes the watch if it
// was a 429, and otherwise lists again.
func (s *source) startWatch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	w := &watcher{events: make(chan apiwatch.Event), stopped: ctx.Done(), stop: func() { cancel(); running.Wait() }}
	running.Go(func() {
		defer close(w.events)
		err := s.run(ctx, options, w)
		s.healthy.Set(0)
		if err != nil && ctx.Err() == nil {
			failure := apierrors.NewInternalError(err)
			errors.As(err, &failure)
			w.send(apiwatch.Error, &failure.ErrStatus)
		}
	})
	return w, nil
}

// run forwards events until the watch ends, and checks for a rewind meanwhile.
func (s *source) run(ctx context.Context, options metav1.ListOptions, w *watcher) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var checking sync.WaitGroup
	defer checking.Wait()
	defer cancel(nil)
	following := func() {
		s.healthy.Set(1)
		checking.Go(func() {
			cancel(s.awaitRewind(ctx))
			s.lastWatched = time.Now()
		})
	}

	if options.SendInitialEvents != nil {
		s.awaitServer(ctx)
		err = s.relist(ctx, options, w, following)
	} else {
		err = s.resume(ctx, options, w, following)
	}
	if errors.Is(context.Cause(ctx), errRelist) {
		return errRelist
	}
	return err
}

// resume forwards the changes since the informer's last event.
func (s *source) resume(ctx context.Context, options metav1.ListOptions, w *watcher, following func()) error {
	if time.Since(s.lastWatched) > maxGap {
		return errRelist
	}
	if err := s.checkRevision(ctx); err != nil {
		return err
	}
	for e, err := range s.watch(ctx, options, following) {
		if err != nil || !s.forward(e, w) {
			return err
		}
	}
	return nil
}

func (s *source) forward(e event, w *watcher) bool {
	r := recordOf(e)
	if !w.send(e.kind, e.object) {
		return false
	}
	s.delivered.objects.apply(r)
	s.delivered.revision.Store(max(r.revision, s.delivered.revision.Load()))
	return true
}

// relist forwards every object, and then the changes that follow.
func (s *source) relist(ctx context.Context, options metav1.ListOptions, w *watcher, following func()) error {
	// The informer keeps its old objects until the list is complete, and so does s.delivered.
	objects, listing, placeholders := make(fingerprints, len(s.delivered.objects)), true, false
	s.listFailure = errCutShort
	for e, err := range s.listAndWatch(ctx, options) {
		if !listing {
			if err != nil || !s.forward(e, w) {
				return err
			}
			continue
		}
		if err != nil {
			s.listFailure = err
			break
		}
		r, last := recordOf(e), e.endsList()
		rewound, reused := s.delivered.contradicts(r)
		if rewound {
			s.reportRewind(ctx, fmt.Sprintf("%s is at revision %d, which the cache has passed without seeing it", klog.KObj(e.object), r.revision))
		}
		if reused {
			// An informer ignores an update that keeps the resourceVersion. So this list gives the object
			// another one, and a second list puts the true one back.
			e.object.SetResourceVersion(placeholderVersion)
			placeholders = true
		}
		if !w.send(e.kind, e.object) {
			break
		}
		if objects.apply(r); last {
			s.finishList(ctx, objects, r.revision)
			if listing = false; placeholders {
				return errRelist
			}
			following()
		}
	}
	if listing {
		// The cause is not wrapped. For some causes the informer would retry at once, and for others it
		// would wait in a way that holds up a shutdown.
		return fmt.Errorf("listing %s: %s", s.name, s.listFailure.Error())
	}
	return nil
}

// finishList notes that the informer has replaced its objects with those of a list.
func (s *source) finishList(ctx context.Context, objects fingerprints, revision uint64) {
	if isAhead(s.delivered.revision.Load(), revision) {
		s.reportRewind(ctx, fmt.Sprint("the cluster is at revision ", revision))
	}
	s.delivered.objects = objects
	s.delivered.revision.Store(revision)
	s.rewound.Store(false)
	s.lastWatched = time.Now()
}

// awaitServer holds back a relist until the API server answers at all. The informer's own backoff grows to
// a minute during an outage, and the cache would stay stale for that long after it. The very first attempt
// is not held back, so that a program that cannot start says why.
func (s *source) awaitServer(ctx context.Context) {
	for attempt := 1; s.delivered.revision.Load() != 0 || s.listFailure != nil; attempt++ {
		err := s.checkRevision(ctx)
		if err == nil || hasStatus(err) || ctx.Err() != nil {
			return
		}
		if attempt%60 == 1 {
			klog.FromContext(ctx).Error(err, "Cannot reach the API server; retrying", "resource", s.name)
		}
		sleep(ctx, wait.Jitter(time.Second, 1))
	}
}

// awaitRewind returns errRelist if it finds a rewind, and nil when ctx ends. A check that fails is no
// reason to give up a watch that works.
func (s *source) awaitRewind(ctx context.Context) error {
	for sleep(ctx, checkInterval) {
		if err := s.checkRevision(ctx); errors.Is(err, errRelist) {
			return err
		}
	}
	return nil
}

// checkRevision returns errRelist if the informer is ahead of the cluster.
func (s *source) checkRevision(ctx context.Context) error {
	// Read this first, or an event that arrives during the request would look like a rewind.
	seen := s.delivered.revision.Load()
	current, err := s.currentRevision(ctx)
	if err == nil && isAhead(seen, current) {
		s.reportRewind(ctx, fmt.Sprint("the cluster is at revision ", current))
		return errRelist
	}
	return err
}

// reportRewind counts and logs a rewind once, however many proofs of it turn up.
func (s *source) reportRewind(ctx context.Context, proof string) {
	if s.rewound.Swap(true) {
		return
	}
	s.rewinds.Inc()
	klog.FromContext(ctx).Info("The cluster has lost changes, as after a restore of etcd: reading everything again",
		"resource", s.name, "cachedRevision", s.delivered.revision.Load(), "proof", proof)
}
