package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/controllers/shard"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// domainReconciler decides whether a domain may grant codes.
type domainReconciler struct {
	client  client.Client
	ledger  *claims.Ledger
	shards  *shard.Membership
	checked *checkedDomains
	clock   clock.PassiveClock
}

func (r *domainReconciler) setUp(mgr manager.Manager) error {
	// A change to one domain can take a host from another or free one for it, so it queues all domains.
	others := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request { return r.all(ctx) })
	return builder.ControllerManagedBy(mgr).
		For(&v1.LinkDomain{}).
		WithOptions(controllerOptions(1)).
		Watches(&v1.LinkDomain{}, others, builder.WithPredicates(specChanged)).
		WatchesRawSource(source.Func(func(ctx context.Context, queue queue) error {
			r.shards.OnChange(func() { addAll(queue, r.all(ctx)) })
			r.ledger.OnChange(func(change claims.Change) {
				if change.UsesChanged {
					name := cmp.Or(change.After, change.Before).Spec.Domain
					queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
				}
			})
			return nil
		})).
		Complete(r)
}

func (r *domainReconciler) all(ctx context.Context) []reconcile.Request {
	var list v1.LinkDomainList
	logIfFailed(ctx, r.client.List(ctx, &list, client.UnsafeDisableDeepCopy))
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].Name = list.Items[i].Name
	}
	return requests
}

func (r *domainReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// Wait until the ledger has counted every existing claim. No link gets a code before its domain is
	// checked, so this also keeps links from being granted on incomplete counts.
	if !r.ledger.HasSynced() {
		return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
	}
	var list v1.LinkDomainList
	if err := r.client.List(ctx, &list); err != nil {
		return reconcile.Result{}, err
	}
	i := slices.IndexFunc(list.Items, func(d v1.LinkDomain) bool { return d.Name == req.Name })
	if i < 0 {
		r.checked.set(req.Name, checkedDomain{})
		return reconcile.Result{}, nil
	}

	domains := make([]*route.Domain, len(list.Items))
	for j := range list.Items {
		domains[j] = route.NewDomain(&list.Items[j])
	}
	object, domain, hosts := &list.Items[i], domains[i], route.AssignHosts(domains)
	refusal := cmp.Or(domain.Invalid, domain.CheckHosts(hosts), r.checkMatching(domain))
	r.checked.set(req.Name, checkedDomain{
		uid: object.UID, generation: object.Generation, domain: domain,
		refusal: *cmp.Or(refusal, &route.Refusal{}),
		hasHost: slices.ContainsFunc(domain.Hosts, func(host string) bool { return hosts[host] == domain }),
	})

	conditions := []metav1.Condition{readyCondition(v1.ReasonAccepted, refusal)}
	status := v1.LinkDomainStatus{
		ObservedGeneration: object.Generation,
		Conditions:         withTransitionTimes(conditions, object.Status.Conditions, object.Generation, r.clock.Now()),
	}
	if !r.shards.Owns("", req.Name) || equality.Semantic.DeepEqual(watch.KeepDomainStatus(status), object.Status) {
		return reconcile.Result{}, nil
	}
	object.Status = status
	return retryRaces(reconcile.Result{}, r.client.Status().Update(ctx, object))
}

// checkMatching refuses a domain that was deleted and created again with another codeMatching while its
// old claims still exist. A claim's name depends on codeMatching, so one code could then get a second
// claim and a second owner.
func (r *domainReconciler) checkMatching(domain *route.Domain) *route.Refusal {
	other := v1.MatchExact
	if domain.Spec.CodeMatching == v1.MatchExact {
		other = v1.MatchIgnoreCase
	}
	if !r.ledger.Uses(domain.Name, other) {
		return nil
	}
	return route.Refuse(v1.ReasonCodeMatchingChanged,
		"this domain has claims that were made under codeMatching %s: create it again with that value, or delete those claims", other)
}
