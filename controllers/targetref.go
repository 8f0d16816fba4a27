package controllers

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/targetref"
)

// The objects that links follow are read from the API server whenever such a link is reconciled. They are
// watched only to learn when that is due. So a tenant's Ingress takes little memory however large it is, and
// a cache that is still empty cannot take a link's target away.

// unreadableInterval is how often a link with refusalUnreadable is reconciled. No event tells that a right is back.
const unreadableInterval = 10 * time.Second

var refusalUnreadable = route.Refuse(v1.ReasonTargetNotFound,
	"spec.targetRef names a kind that the controller may not read: ask an administrator to restore its ClusterRole")

// refKey indexes a link by the object that it follows.
func refKey(kind v1.TargetKind, namespace, name string) string {
	return string(kind) + " " + namespace + "/" + name
}

// watchFollowed queues the links whose Ingress or HTTPRoute changes, until ctx ends.
func (r *linkReconciler) watchFollowed(ctx context.Context, queue queue) {
	for kind, described := range targetref.Kinds {
		if !r.follow.has(kind) {
			continue
		}
		go r.sources.NotifyChanges(ctx, described.Resource, func(namespace, name string) {
			addAll(queue, requestsFor(r.links.Find(refKey(kind, namespace, name), func(link *v1.ShortLink) bool {
				ref := link.Spec.TargetRef
				return ref != nil && ref.Kind == kind && ref.Name == name && link.Namespace == namespace
			})))
		})
	}
}

// followedTarget returns what a link's status.target should be, and why that is empty if it has a targetRef.
func (r *linkReconciler) followedTarget(ctx context.Context, link *v1.ShortLink) (string, *route.Refusal, error) {
	ref := link.Spec.TargetRef
	switch {
	case ref == nil:
		return "", nil, nil
	case !r.follow.has(ref.Kind):
		return "", route.Refuse(v1.ReasonTargetNotFound,
			"spec.targetRef names %s, and the controller does not follow that kind: write spec.target, or ask an administrator to add %s to its flag --follow",
			ref, strings.ToLower(string(ref.Kind))), nil
	}
	url, refusal, err := targetref.Resolve(ctx, r.live, link.Namespace, ref)
	// A link that works keeps its target, since an API server that is starting forbids everything for a moment.
	if apierrors.IsForbidden(err) && link.Status.Target == "" {
		return "", refusalUnreadable, nil
	}
	return url, refusal, err
}
