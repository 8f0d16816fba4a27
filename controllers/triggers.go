package controllers

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/controllers/internal/index"
	"github.com/shortlink-operator/shortlink/internal/resolve"
)

// domainKeys indexes a link by its domain. A stalled link is also indexed by its domain and namespace together,
// and a link with a targetRef by the object that it names.
func domainKeys(link *v1.ShortLink) []string {
	keys := []string{link.Spec.Domain}
	if hasStalled(link) {
		keys = append(keys, stalledKey(link.Spec.Domain, link.Namespace))
	}
	if ref := link.Spec.TargetRef; ref != nil {
		keys = append(keys, refKey(ref.Kind, link.Namespace, ref.Name))
	}
	return keys
}

func stalledKey(domain, namespace string) string { return "stalled " + domain + " " + namespace }

func hasStalled(link *v1.ShortLink) bool {
	return meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionStalled)
}

// setUp queues a link on every change that can alter its status. Every replica queues every link, and
// Reconcile decides whether it belongs to this replica's shard, because the shards can change while a link
// is in the queue.
func (r *linkReconciler) setUp(ctx context.Context, mgr manager.Manager) (err error) {
	if r.links, err = index.New(ctx, mgr.GetCache(), "byDomain", domainKeys); err != nil {
		return err
	}
	options, err := r.queueOptions()
	if err != nil {
		return err
	}
	ofNamespace := func(_ context.Context, namespace client.Object) []reconcile.Request {
		return requestsFor(r.links.InNamespace(namespace.GetName()))
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1.ShortLink{}).
		WithOptions(options).
		Watches(&v1.ShortLink{}, r.holderEvents(), builder.WithPredicates(specChanged)).
		Watches(namespaceMetadata(), handler.EnqueueRequestsFromMapFunc(ofNamespace), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesRawSource(source.Func(func(ctx context.Context, queue queue) error {
			r.watchBlocks(queue, mgr.GetLogger())
			r.watchFollowed(ctx, queue)
			r.shards.OnChange(func() { addAll(queue, requestsFor(r.links.All())) })
			r.domains.onChange(func(domain string) { addAll(queue, r.inDomain(domain)) })
			r.granter.Ledger.OnChange(func(change claims.Change) { addAll(queue, r.affectedBy(change)) })
			return nil
		})).
		Complete(r)
}

func (r *linkReconciler) inDomain(domain string) []reconcile.Request {
	return requestsFor(r.links.Find(domain, func(link *v1.ShortLink) bool { return link.Spec.Domain == domain }))
}

func (r *linkReconciler) stalledIn(domain, namespace string) []reconcile.Request {
	return requestsFor(r.links.Find(stalledKey(domain, namespace), func(link *v1.ShortLink) bool {
		return link.Spec.Domain == domain && link.Namespace == namespace && hasStalled(link)
	}))
}

// holderEvents queues the links that can take a code over because its holder has changed or is gone.
func (r *linkReconciler) holderEvents() handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue queue) {
			addAll(queue, r.waitingFor(e.Object, false))
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue queue) {
			addAll(queue, r.waitingFor(e.ObjectNew, false))
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue queue) { addAll(queue, r.waitingFor(e.Object, true)) },
	}
}

// waitingFor returns the links of holder's namespace that mention a code which it holds and no longer wants.
func (r *linkReconciler) waitingFor(holder client.Object, deleted bool) (requests []reconcile.Request) {
	// The event may have only a stub of the link, without its codes.
	whole, _ := r.kept.Link(claims.Reference(holder))
	for _, claim := range r.granter.Ledger.Naming(claims.Reference(holder)) {
		if deleted || whole == nil || !resolve.Wants(&whole.Spec, &claim.Spec) {
			requests = append(requests, r.mentioning(claim)...)
		}
	}
	return slices.DeleteFunc(requests, func(request reconcile.Request) bool { return request.Namespace != holder.GetNamespace() })
}

// affectedBy returns the links to reconcile after a claim has changed: its old and new owners, the link that
// it is transferred from, and the links that mention its code. If a namespace has lost the claim, it may now be
// below its code limit, so all its stalled links in that domain are included. Their reasons cannot narrow that
// down, because a status shows only the first refusal.
func (r *linkReconciler) affectedBy(change claims.Change) []reconcile.Request {
	requests := r.mentioning(cmp.Or(change.After, change.Before))
	for _, claim := range []*v1.CodeClaim{change.Before, change.After} {
		if claim != nil && claim.Spec.Link.Name != "" {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey(claim.Spec.Link)})
		}
		if claim != nil && claim.Spec.TransferredFrom().Name != "" {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey(claim.Spec.TransferredFrom())})
		}
	}
	if old := change.Before; old != nil && (change.After == nil || change.After.Spec.Link.Namespace != old.Spec.Link.Namespace) {
		requests = append(requests, r.stalledIn(old.Spec.Domain, old.Spec.Link.Namespace)...)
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

// logIfFailed logs an error from the cache, unless ctx has ended. The cache is expected to fail only while
// it stops.
func logIfFailed(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot read the cache")
	}
}
