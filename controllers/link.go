package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/controllers/shard"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// errNotYet means that something the link depends on is on its way, and will
// queue the link when it arrives.
var errNotYet = errors.New("waiting for the cache")

// linkReconciler claims a link's codes, and then writes its status once.
type linkReconciler struct {
	client   client.Client
	granter  *claims.Granter
	shards   *shard.Membership
	verdicts *verdicts
	recorder events.EventRecorder
	clock    clock.PassiveClock
	// grouped finds links by the keys of groupsOf.
	grouped watch.Index[v1.ShortLink]

	// overwritten holds, by link, the resourceVersion that this replica's last
	// write replaced. While the cache still shows it, another write would only conflict.
	overwritten sync.Map
}

// decision is all that a link's status is made from.
type decision struct {
	claims.Grant
	url string
	// route is nil unless the redirector serves the link.
	route *route.Route
}

func (r *linkReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	link := &v1.ShortLink{}
	if err := r.client.Get(ctx, req.NamespacedName, link); apierrors.IsNotFound(err) {
		r.overwritten.Delete(req)
		return reconcile.Result{}, r.granter.Ledger.Forget(ctx, v1.LinkReference{Namespace: req.Namespace, Name: req.Name})
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if version, _ := r.overwritten.Load(req); version == link.ResourceVersion {
		return reconcile.Result{}, nil
	}
	r.overwritten.Delete(req)
	if !r.shards.Owns(req.Namespace, req.Name) {
		return reconcile.Result{}, nil
	}

	decided, err := r.decide(ctx, link)
	if errors.Is(err, errNotYet) {
		return reconcile.Result{}, nil
	} else if err != nil {
		return retryRaces(reconcile.Result{}, err)
	}

	status, validFor := decided.status(link, r.clock.Now())
	return retryRaces(reconcile.Result{RequeueAfter: validFor}, r.writeStatus(ctx, link, status))
}

func (r *linkReconciler) decide(ctx context.Context, link *v1.ShortLink) (decision, error) {
	// A link that is refused claims nothing, and keeps its codes for when it heals.
	kept := decision{Grant: claims.Grant{Code: link.Status.Code, Aliases: link.Status.Aliases}}
	name := link.Spec.Domain
	verdict, found := r.verdicts.get(name)
	if !found {
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &v1.LinkDomain{}); !apierrors.IsNotFound(err) {
			return decision{}, cmp.Or(err, errNotYet)
		}
		kept.Refusal = route.Refuse(v1.ReasonDomainNotFound,
			"there is no LinkDomain %q: set spec.domain to one from `kubectl get linkdomains`, or have an administrator create it with `kubectl apply`: "+
				"{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: %s}, spec: {url: \"https://go.example.com\"}}", name, name)
		return kept, nil
	}

	domain := verdict.domain
	held := r.granter.Ledger.Held(link)
	admitted, refusal, err := r.admit(ctx, link, domain, held.Generated)
	if err != nil {
		return decision{}, err
	}
	if verdict.refusal.Reason != "" {
		refusal = route.Refuse(v1.ReasonDomainNotReady,
			"domain %q grants no codes (%s): an administrator can see why with `kubectl describe linkdomain %s`", name, verdict.refusal.Reason, name)
	}
	if refusal != nil {
		kept.Refusal = refusal
		if held.Main && verdict.serves {
			kept.url, kept.route = domain.ShortURL(kept.Code), admitted
		}
		return kept, nil
	}

	grant, err := r.granter.Grant(ctx, link, domain)
	granted := decision{Grant: grant}
	if grant.Code != "" {
		granted.url = domain.ShortURL(grant.Code)
	}
	if grant.Code != "" || len(grant.Aliases) > 0 {
		granted.route = admitted
	}
	return granted, err
}

// admit returns the link's route, or why its domain's policy refuses it.
func (r *linkReconciler) admit(ctx context.Context, link *v1.ShortLink, domain *route.Domain, generated []string) (*route.Route, *route.Refusal, error) {
	namespace := namespaceMetadata()
	if domain.SelectsNamespaces() {
		if err := r.client.Get(ctx, client.ObjectKey{Name: link.Namespace}, namespace); err != nil {
			return nil, nil, cmp.Or(client.IgnoreNotFound(err), errNotYet)
		}
	}
	if refusal := domain.AdmitNamespace(namespace.Labels); refusal != nil {
		return nil, refusal, nil
	}
	checked, refusal := route.New(&link.Spec)
	if refusal == nil {
		refusal = domain.Admit(checked, link.Spec.DeclaredCodes(), generated...)
	}
	if refusal != nil {
		return nil, refusal, nil
	}
	return checked, nil, nil
}

// status returns the link's new status, and how long it holds: zero for good.
func (d decision) status(link *v1.ShortLink, now time.Time) (status v1.ShortLinkStatus, validFor time.Duration) {
	active := condition(v1.ConditionActive, false, v1.ReasonNotServed, "see the Ready condition")
	if d.route != nil {
		state, until := d.route.State(now)
		active = activeCondition(state, until)
		if !until.IsZero() {
			// A longer wait could overflow the queue's clock.
			validFor = min(until.Sub(now), 24*time.Hour)
		}
	}
	conditions := []metav1.Condition{readyCondition(v1.ReasonGranted, d.Refusal), active}
	if d.Refusal != nil && needsPerson(d.Refusal.Reason) {
		conditions = append(conditions, condition(v1.ConditionStalled, true, d.Refusal.Reason, d.Refusal.Message))
	}
	return v1.ShortLinkStatus{
		ObservedGeneration: link.Generation,
		Code:               d.Code,
		URL:                d.url,
		Aliases:            d.Aliases,
		Conditions:         stamp(conditions, link.Status.Conditions, link.Generation, now),
	}, validFor
}

// writeStatus writes on condition that the link is as it was read, so that a
// status never describes a spec, or a namesake, that it was not made for.
func (r *linkReconciler) writeStatus(ctx context.Context, link *v1.ShortLink, status v1.ShortLinkStatus) error {
	if equality.Semantic.DeepEqual(status, link.Status) {
		return nil
	}
	version := link.ResourceVersion
	was := meta.FindStatusCondition(link.Status.DeepCopy().Conditions, v1.ConditionStalled)
	link.Status = status
	if err := r.client.Status().Update(ctx, link); err != nil {
		return err
	}
	if link.ResourceVersion != version {
		r.overwritten.Store(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(link)}, version)
	}
	// An Event is one more write, so only a new refusal gets one.
	if is := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionStalled); is != nil && (was == nil || was.Message != is.Message) {
		r.recorder.Eventf(link, nil, corev1.EventTypeWarning, is.Reason, "Grant", "%.250s", is.Message)
	}
	return nil
}
