package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/controllers/claims"
	"github.com/shortlink-operator/shortlink/controllers/internal/index"
	"github.com/shortlink-operator/shortlink/controllers/shard"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// errCacheBehind means that the link's domain has not been checked yet, or that its namespace is not in
// the cache yet. No retry is needed, since the link is queued again when either arrives.
var errCacheBehind = errors.New("waiting for the cache")

// pollInterval is how often a link is reconciled if it has too many codes for the indexes. No event tells
// such a link that a code has become free.
const pollInterval = 30 * time.Second

// refusalTooLarge is the refusal for a link that this replica has evicted.
var refusalTooLarge = route.Refuse(v1.ReasonTooLarge,
	"the controller is short of memory, and this namespace has the most in links of over %d kB: shorten or delete some, or ask an administrator to raise the memory limit",
	watch.LargeBytes>>10)

// linkReconciler claims a link's codes, and then writes its status once.
type linkReconciler struct {
	client  client.Client
	live    client.Reader
	kept    *keptObjects
	granter *claims.Granter
	shards  *shard.Membership
	domains *checkedDomains
	blocks  *watch.Blocks
	sources *watch.Sources
	follow  Followed
	clock   clock.PassiveClock
	// links finds cached links by the keys that domainKeys gives them.
	links index.Index[v1.ShortLink]

	// staleVersions holds, for each link, the resourceVersion that this replica's last status write
	// replaced. While the cache still shows that version, the link is skipped, because another write would
	// only conflict.
	staleVersions sync.Map
}

// decision holds everything that is needed to build a link's status.
type decision struct {
	claims.Grant
	url string
	// route is nil unless the redirector serves the link.
	route *route.Route
}

func (r *linkReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	id := v1.LinkReference(req.NamespacedName)
	link, tooLarge := r.kept.Link(id)
	if link == nil {
		r.staleVersions.Delete(req)
		return reconcile.Result{}, r.granter.Ledger.Forget(ctx, id)
	}
	if version, _ := r.staleVersions.Load(req); version == link.ResourceVersion {
		return reconcile.Result{}, nil
	}
	r.staleVersions.Delete(req)
	if !r.shards.Owns(req.Namespace, req.Name) {
		return reconcile.Result{}, nil
	}

	link = link.DeepCopy()
	link.TypeMeta = metav1.TypeMeta{}
	stored := link.Status
	decided, err := r.decide(ctx, link, tooLarge)
	if errors.Is(err, errCacheBehind) || errors.Is(err, claims.ErrTransferring) {
		return reconcile.Result{}, nil
	} else if err != nil {
		return retryRaces(reconcile.Result{}, err)
	}

	status, validFor := decided.status(link, r.clock.Now())
	if !tooLarge && codeBytes(link) > watch.StubCodeBytes {
		validFor = min(cmp.Or(validFor, pollInterval), pollInterval)
	}
	if decided.Refusal == refusalUnreadable {
		validFor = min(cmp.Or(validFor, unreadableInterval), unreadableInterval)
	}
	if equality.Semantic.DeepEqual(keepStatus(status), stored) {
		return reconcile.Result{RequeueAfter: validFor}, nil
	}
	if tooLarge {
		// The stub may lack the aliases, and the write must not take them away. If the link has changed
		// since the stub was made, the write fails.
		whole := &v1.ShortLink{}
		if err := r.live.Get(ctx, req.NamespacedName, whole); err != nil {
			return retryRaces(reconcile.Result{}, err)
		}
		status.Aliases, stored.Aliases = whole.Status.Aliases, whole.Status.Aliases
	}
	return retryRaces(reconcile.Result{RequeueAfter: validFor}, r.writeStatus(ctx, link, &stored, status))
}

// decide checks a link against its domain and, if the link is admitted, claims its codes. It brings
// the link's status.target up to date first, since the checks apply to that.
func (r *linkReconciler) decide(ctx context.Context, link *v1.ShortLink, tooLarge bool) (_ decision, err error) {
	held := r.granter.Ledger.Held(link)
	if held.Transferring {
		return decision{}, claims.ErrTransferring
	}
	unusable := refusalTooLarge
	if !tooLarge {
		if link.Status.Target, unusable, err = r.followedTarget(ctx, link); err != nil {
			return decision{}, err
		}
	}

	// A link that is refused claims nothing new. Its status keeps its codes, for when the cause is fixed.
	kept := decision{Grant: claims.Grant{Code: link.Status.Code, Aliases: link.Status.Aliases}}
	name := link.Spec.Domain
	checked, found := r.domains.get(name)
	if !found {
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &v1.LinkDomain{}); !apierrors.IsNotFound(err) {
			return decision{}, cmp.Or(err, errCacheBehind)
		}
		kept.Refusal = route.Refuse(v1.ReasonDomainNotFound,
			"there is no LinkDomain %q: set spec.domain to one from `kubectl get linkdomains`, or have an administrator create it with `kubectl apply`: "+
				"{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: %s}, spec: {url: \"https://go.example.com\"}}", name, name)
		return kept, nil
	}

	domain, refusal := checked.domain, unusable
	var admitted *route.Route
	if refusal == nil {
		if admitted, refusal, err = r.admit(link, domain, held.Generated); err != nil {
			return decision{}, err
		}
	}
	if checked.refusal.Reason != "" && (refusal == nil || refusal.Reason != v1.ReasonBlocked) {
		refusal = route.Refuse(v1.ReasonDomainNotReady,
			"domain %q grants no codes (%s): an administrator can see why with `kubectl describe linkdomain %s`", name, checked.refusal.Reason, name)
	}
	if refusal != nil {
		kept.Refusal = refusal
		if held.Main && checked.hasHost {
			kept.url, kept.route = domain.ShortURL(kept.Code), admitted
		}
		kept.applyBlockedCodes(r.blocks.Current(), domain)
		return kept, nil
	}

	grant, err := r.granter.GrantFrom(ctx, link, domain, held)
	granted := decision{Grant: grant}
	if grant.Code != "" {
		granted.url = domain.ShortURL(grant.Code)
	}
	if grant.Code != "" || len(grant.Aliases) > 0 {
		granted.route = admitted
	}
	granted.applyBlockedCodes(r.blocks.Current(), domain)
	return granted, err
}

// admit returns the link's route, or why a block or its domain's policy refuses it.
func (r *linkReconciler) admit(link *v1.ShortLink, domain *route.Domain, generated []string) (*route.Route, *route.Refusal, error) {
	parsed, invalid := route.Of(link)
	if blocked := resolve.BlockOfLink(r.blocks.Current(), domain, parsed, nil); blocked != nil {
		return nil, blocked, nil
	}
	var namespace labels.Set
	if domain.SelectsNamespaces() {
		var known bool
		if namespace, known = r.kept.NamespaceLabels(link.Namespace); !known {
			return nil, nil, errCacheBehind
		}
	}
	refusal := cmp.Or(domain.AdmitNamespace(namespace), invalid)
	if refusal == nil {
		refusal = domain.Admit(parsed, link.Spec.DeclaredCodes(), generated...)
	}
	if refusal != nil {
		return nil, refusal, nil
	}
	return parsed, nil, nil
}

// status returns the link's new status, and how long it stays correct before a start or expiration time
// changes it. A validFor of zero means that no time will.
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
	if d.Refusal != nil && isStalled(d.Refusal.Reason) {
		conditions = append(conditions, condition(v1.ConditionStalled, true, d.Refusal.Reason, d.Refusal.Message))
	}
	return v1.ShortLinkStatus{
		ObservedGeneration: link.Generation,
		Code:               d.Code,
		URL:                d.url,
		Target:             link.Status.Target,
		Aliases:            d.Aliases,
		Conditions:         withTransitionTimes(conditions, link.Status.Conditions, link.Generation, now),
	}, validFor
}

// writeStatus writes the status only if the link has not changed since it was read. So a status never ends
// up on a newer spec, or on a new link of the same name.
func (r *linkReconciler) writeStatus(ctx context.Context, link *v1.ShortLink, was *v1.ShortLinkStatus, status v1.ShortLinkStatus) error {
	version := link.ResourceVersion
	link.Status = status
	if err := r.client.Status().Update(ctx, link); err != nil {
		return err
	}
	if link.ResourceVersion != version {
		r.staleVersions.Store(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(link)}, version)
	}
	r.kept.audit.statusWritten(link, was)
	return nil
}
