package controllers

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

const linkWorkers = 16

// groupsOf returns the groups that a link is queued with.
func groupsOf(link *v1.ShortLink) []string {
	groups := []string{inDomain(link.Spec.Domain), inNamespace(link.Namespace)}
	if meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionStalled) {
		groups = append(groups, stalledIn(link.Spec.Domain, link.Namespace))
	}
	return groups
}

func inDomain(domain string) string             { return "domain " + domain }
func inNamespace(namespace string) string       { return "namespace " + namespace }
func stalledIn(domain, namespace string) string { return "stalled " + domain + " " + namespace }

// setUp queues a link on every change that can alter its status. Whose work it
// is gets decided in Reconcile, since shards can change while it waits.
func (r *linkReconciler) setUp(ctx context.Context, mgr manager.Manager) (err error) {
	if r.grouped, err = watch.NewIndex(ctx, mgr.GetCache(), "grouped", groupsOf); err != nil {
		return err
	}
	ofNamespace := func(_ context.Context, namespace client.Object) []reconcile.Request {
		return r.group(inNamespace(namespace.GetName()))
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1.ShortLink{}).
		WithOptions(workers(linkWorkers)).
		Watches(&v1.ShortLink{}, handler.EnqueueRequestsFromMapFunc(r.waitingForLink), builder.WithPredicates(specChanged)).
		Watches(namespaceMetadata(), handler.EnqueueRequestsFromMapFunc(ofNamespace), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesRawSource(source.Func(func(_ context.Context, queue queue) error {
			r.shards.OnChange(func() { addAll(queue, requestsFor(r.grouped.All())) })
			r.verdicts.onChange(func(domain string) { addAll(queue, r.group(inDomain(domain))) })
			r.granter.Ledger.OnChange(func(change claims.Change) { addAll(queue, r.touchedBy(change)) })
			return nil
		})).
		Complete(r)
}

func (r *linkReconciler) group(key string) []reconcile.Request {
	return requestsFor(r.grouped.Find(key))
}

// waitingForLink returns the links that may want a code that holder has.
func (r *linkReconciler) waitingForLink(_ context.Context, holder client.Object) (requests []reconcile.Request) {
	for _, claim := range r.granter.Ledger.Naming(claims.Reference(holder)) {
		requests = append(requests, r.mentioning(claim)...)
	}
	return requests
}

// touchedBy returns the links that a claim names or named, that mention its
// code, or that its going may leave room for: a status shows only the first refusal.
func (r *linkReconciler) touchedBy(change claims.Change) []reconcile.Request {
	requests := r.mentioning(cmp.Or(change.After, change.Before))
	for _, claim := range []*v1.CodeClaim{change.Before, change.After} {
		if claim != nil && claim.Spec.Link.Name != "" {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey(claim.Spec.Link)})
		}
	}
	if old := change.Before; old != nil && (change.After == nil || change.After.Spec.Link.Namespace != old.Spec.Link.Namespace) {
		requests = append(requests, r.group(stalledIn(old.Spec.Domain, old.Spec.Link.Namespace))...)
	}
	return requests
}

func (r *linkReconciler) mentioning(claim *v1.CodeClaim) []reconcile.Request {
	return requestsFor(r.granter.Ledger.Mentioning(claim.Spec.Domain, claim.Spec.Code))
}

func requestsFor(links []*v1.ShortLink) []reconcile.Request {
	requests := make([]reconcile.Request, len(links))
	for i, link := range links {
		requests[i].NamespacedName = client.ObjectKeyFromObject(link)
	}
	return requests
}

// logIfFailed is for reads of the cache, which fail only as it stops.
func logIfFailed(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot read the cache")
	}
}
