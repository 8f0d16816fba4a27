package watch

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// unknownInterval, absentInterval and presentInterval are the times between two questions to discovery,
	// after it has failed, has lacked the resource, and has had it.
	unknownInterval = 500 * time.Millisecond
	absentInterval  = 3 * time.Second
	presentInterval = 15 * time.Second
)

// optional follows a resource whose CRD may be missing, and may be installed or deleted at any time. It asks
// discovery, because a request for the resource itself gets 403 from RBAC whether or not the CRD exists.
type optional struct {
	resource resource
	health   *Health
	// present is called whenever the resource is found, with an informer that has not started. It must not
	// return before ctx ends, which is when the resource is gone. absent is called whenever it is missing.
	present func(ctx context.Context, informer cache.SharedInformer)
	absent  func()
}

func (o optional) run(ctx context.Context) {
	healthy := o.health.healthy.WithLabelValues(o.resource.name)
	for failures := 0; ctx.Err() == nil; {
		switch served, err := o.isServed(ctx); {
		case err != nil:
			if failures++; failures%120 == 1 && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot find out whether the cluster has a resource; retrying", "resource", o.resource.name)
			}
			healthy.Set(0)
			sleep(ctx, unknownInterval)
		case served:
			healthy.Set(0)
			o.follow(ctx)
		default:
			healthy.Set(1)
			o.absent()
			sleep(ctx, absentInterval)
		}
	}
}

// follow runs an informer until discovery has lacked the resource twice in a row. Once is not enough,
// since an API server that has just started may not list every CRD yet.
func (o optional) follow(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { o.present(ctx, cache.NewSharedInformer(newSource(o.resource, o.health), o.resource.empty, 0)) })
	for misses := 0; misses < 2 && sleep(ctx, presentInterval); {
		misses++
		if served, err := o.isServed(ctx); served || err != nil {
			misses = 0
		}
	}
}

func (o optional) isServed(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	body, err := o.resource.client.Get().AbsPath(o.resource.group).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) && o.resource.group != ownGroup { // No program works without shortlink's own group.
		return false, nil
	} else if err != nil {
		return false, err
	}
	var list metav1.APIResourceList
	err = json.Unmarshal(body, &list)
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == o.resource.name }), err
}

// NotifyChanges calls changed for each object of a namespaced resource that exists at first, or is created,
// edited or deleted later, until ctx ends. It keeps only the objects' identities in memory. The resource's
// CRD may be missing.
func (s *Sources) NotifyChanges(ctx context.Context, of schema.GroupVersionResource, changed func(namespace, name string)) {
	optional{
		resource: resource{client: s.Client, group: "/apis/" + of.GroupVersion().String(), name: of.Resource, namespaced: true, empty: &metav1.PartialObjectMetadata{}},
		health:   s.health,
		absent:   func() {},
		present: func(ctx context.Context, informer cache.SharedInformer) {
			keepOnly(informer, func(object *metav1.PartialObjectMetadata) *metav1.PartialObjectMetadata {
				return &metav1.PartialObjectMetadata{ObjectMeta: keepMeta(&object.ObjectMeta)}
			}, func(before, after *metav1.PartialObjectMetadata) {
				if after == nil {
					changed(before.Namespace, before.Name)
				} else if before == nil || before.Generation != after.Generation || before.UID != after.UID {
					changed(after.Namespace, after.Name)
				}
			})
			informer.RunWithContext(ctx)
		},
	}.run(ctx)
}

// keepOnly sets the transform and the handler of an informer that has not started, for which neither can fail.
func keepOnly[T any](informer cache.SharedInformer, keep func(*T) *T, change func(before, after *T)) {
	_ = informer.SetTransform(func(received any) (any, error) {
		if object, ok := received.(*T); ok {
			return keep(object), nil
		}
		return received, nil
	})
	_, _ = informer.AddEventHandler(Handler(change))
}
