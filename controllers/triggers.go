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
)

const (
	linkWorkers = 16

	// stalledLinks indexes the links that are Stalled, under its own name.
	stalledLinks = "stalledLinks"
)

// setUp queues a link on every change that can alter its status. Whose work it
// is gets decided in Reconcile, since shards can change while it waits.
func (r *linkReconciler) setUp(ctx context.Context, mgr manager.Manager) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1.ShortLink{}, stalledLinks, func(object client.Object) []string {
		if link, ok := object.(*v1.ShortLink); ok && meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionStalled) {
			return []string{stalledLinks}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1.ShortLink{}).
		WithOptions(workers(linkWorkers)).
		Watches(&v1.ShortLink{}, handler.EnqueueRequestsFromMapFunc(r.waitingForLink), builder.WithPredicates(specChanged)).
		Watches(namespaceMetadata(), handler.EnqueueRequestsFromMapFunc(r.inNamespace), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesRawSource(source.Func(func(ctx context.Context, queue queue) error {
			r.shards.OnChange(func() { addAll(queue, r.inDomain(ctx, "")) })
			r.verdicts.onChange(func(domain string) { addAll(queue, r.inDomain(ctx, domain)) })
			r.granter.Ledger.OnChange(func(change claims.Change) { addAll(queue, r.touchedBy(ctx, change)) })
			return nil
		})).
		Complete(r)
}

func (r *linkReconciler) inNamespace(ctx context.Context, namespace client.Object) []reconcile.Request {
	return r.inDomain(ctx, "", client.InNamespace(namespace.GetName()))
}

// inDomain returns the links of a domain, or with "" of all, that the options select.
func (r *linkReconciler) inDomain(ctx context.Context, domain string, options ...client.ListOption) []reconcile.Request {
	var list v1.ShortLinkList
	logIfFailed(ctx, r.client.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...))
	return requestsFor(list.Items, func(link *v1.ShortLink) bool { return domain == "" || link.Spec.Domain == domain })
}

// waitingForLink returns the links that may want a code that holder has.
func (r *linkReconciler) waitingForLink(ctx context.Context, holder client.Object) []reconcile.Request {
	held, err := r.granter.Ledger.Naming(ctx, claims.Reference(holder))
	logIfFailed(ctx, err)
	var requests []reconcile.Request
	for i := range held {
		requests = append(requests, r.mentioning(ctx, &held[i])...)
	}
	return requests
}

// touchedBy returns the links that a claim names or named, that mention its
// code, or that its going may leave room for: a status shows only the first refusal.
func (r *linkReconciler) touchedBy(ctx context.Context, change claims.Change) []reconcile.Request {
	requests := r.mentioning(ctx, cmp.Or(change.After, change.Before))
	for _, claim := range []*v1.CodeClaim{change.Before, change.After} {
		if claim != nil && claim.Spec.Link.Name != "" {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey(claim.Spec.Link)})
		}
	}
	if old := change.Before; old != nil && (change.After == nil || change.After.Spec.Link.Namespace != old.Spec.Link.Namespace) {
		requests = append(requests, r.inDomain(ctx, old.Spec.Domain,
			client.InNamespace(old.Spec.Link.Namespace), client.MatchingFields{stalledLinks: stalledLinks})...)
	}
	return requests
}

func (r *linkReconciler) mentioning(ctx context.Context, claim *v1.CodeClaim) []reconcile.Request {
	links, err := r.granter.Ledger.Mentioning(ctx, claim.Spec.Domain, claim.Spec.Code)
	logIfFailed(ctx, err)
	return requestsFor(links, func(*v1.ShortLink) bool { return true })
}

func requestsFor(links []v1.ShortLink, keep func(*v1.ShortLink) bool) []reconcile.Request {
	var requests []reconcile.Request
	for i := range links {
		if keep(&links[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&links[i])})
		}
	}
	return requests
}

// logIfFailed is for reads of the cache, which fail only as it stops.
func logIfFailed(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot read the cache")
	}
}
