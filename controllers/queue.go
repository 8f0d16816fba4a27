package controllers

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/controllers/counter"
	"github.com/shortlink-operator/shortlink/controllers/internal/fairqueue"
)

const linkWorkers = 16

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func addAll(queue queue, requests []reconcile.Request) {
	for _, request := range requests {
		queue.Add(request)
	}
}

// specChanged lets through updates that change the spec. It also compares UIDs: an object that was deleted
// and created again while the watch was down arrives as an update, and may have the same generation.
var specChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
}}

// controllerOptions returns the options for a controller with n workers. It caps the retry backoff at 15
// seconds, so that work resumes soon after an outage.
func controllerOptions(n int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: n,
		ReconciliationTimeout:   time.Minute,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 15*time.Second),
	}
}

// queueOptions returns the link controller's options, with a queue in which namespaces take turns.
func (r *linkReconciler) queueOptions() (controller.Options, error) {
	depth, err := fairqueue.FindDepth()
	options := controllerOptions(linkWorkers)
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
		fair := fairqueue.New(name, limiter, depth, r.hasNewSpec)
		r.granter.Queue = fair
		return fair
	}
	return options, err
}

// hasNewSpec reports whether a link was created or edited since its status was written. Someone is waiting
// for such a link, so it goes ahead of those that are only checked again, as all are after a start.
func (r *linkReconciler) hasNewSpec(request reconcile.Request) bool {
	link := r.links.Get(request.NamespacedName)
	return link != nil && link.Status.ObservedGeneration != link.Generation
}

// retryRaces turns the errors that come from losing a race with another writer, or from yielding a worker,
// into a short retry that is not logged. Both are normal here.
func retryRaces(result reconcile.Result, err error) (reconcile.Result, error) {
	switch {
	case err == nil:
		return result, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), isGone(err),
		errors.Is(err, counter.ErrNoShard), errors.Is(err, claims.ErrNearLimit), errors.Is(err, fairqueue.ErrYielded):
		return reconcile.Result{RequeueAfter: 250 * time.Millisecond}, nil
	}
	return reconcile.Result{}, err
}

// isGone reports whether an object was deleted during the reconcile. It is false if a namespace was not
// found, such as the one for the counters, since that error must be logged.
func isGone(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && apierrors.IsNotFound(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind != "namespaces"
}
