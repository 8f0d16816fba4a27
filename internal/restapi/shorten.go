package restapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

const (
	// maxAttempts is how many names are tried for one URL.
	maxAttempts = 16
	// pollInterval is how often a waiting request looks at the catalog, which is in memory.
	pollInterval   = 10 * time.Millisecond
	cleanUpTimeout = 5 * time.Second
)

func (s *Server) shorten(ctx context.Context, req *request) (*urlDocument, error) {
	who, err := s.caller(req)
	if err != nil {
		return nil, err
	}
	// Before all else: what follows reads with the process's own account.
	if err := who.mayCreate(ctx, req.namespace); err != nil {
		return nil, err
	}
	if err := s.admit(req); err != nil {
		return nil, err
	}
	link, created, err := s.ensure(ctx, who, req)
	if err != nil {
		return nil, err
	}
	doc, err := s.await(ctx, link)
	if err == nil {
		return doc, nil
	}
	// A link that is only late is kept for the retry, if a retry would find it.
	if refused := errors.As(err, new(*refusedError)); created && (refused || s.options.Reuse == ReuseNever) {
		return nil, withdraw(ctx, who, link, err)
	}
	return nil, err
}

// admit refuses what the controller would, before there is an object to leave behind.
func (s *Server) admit(req *request) error {
	if req.longURL == "" {
		return required("longUrl", "https://example.com/")
	}
	if _, err := target.Parse(req.longURL); err != nil {
		return invalid("longUrl", "%v", err)
	}
	domain, object := s.catalog.domain(req.domain), cached[v1.LinkDomain](s.catalog.domainObjects, req.domain)
	if domain == nil || object == nil {
		return unknownDomain(req.domain)
	}
	if ready := meta.FindStatusCondition(object.Status.Conditions, v1.ConditionReady); ready != nil &&
		ready.Status == metav1.ConditionFalse && object.Status.ObservedGeneration == object.Generation {
		return unavailable("domain %q is not ready (%s): choose another, or ask an administrator to repair it", domain.Name, ready.Reason)
	}
	if namespace := s.catalog.namespace(req.namespace); namespace != nil {
		if refusal := domain.AdmitNamespace(namespace.Labels); refusal != nil {
			return refusedFor(refusal)
		}
	}
	spec := req.spec()
	checked, refusal := route.New(&spec)
	if refusal == nil {
		refusal = domain.Admit(checked, nil)
	}
	if refusal != nil {
		return refusedFor(refusal)
	}
	if domain.RequireCode(&spec) != nil {
		return invalid("domain", "%q generates no codes: choose another, or make the link with kubectl and declare its code", domain.Name)
	}
	return nil
}

func (r *request) spec() v1.ShortLinkSpec {
	return v1.ShortLinkSpec{Domain: r.domain, Target: r.longURL}
}

// ensure finds a link to reuse, or creates one. Creating by name decides a race, between replicas too.
func (s *Server) ensure(ctx context.Context, who *caller, req *request) (link *v1.ShortLink, created bool, err error) {
	subject := subjectOf(req)
	var candidate candidate
	for attempt := range maxAttempts {
		candidate = s.names.propose(subject, attempt, candidate.name)
		// Reading first spares a quota, which refuses a create before it looks at the name.
		link, err = s.catalog.liveLink(ctx, req.namespace, candidate.name)
		if apierrors.IsNotFound(err) {
			if candidate.existed {
				continue
			}
			link = &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: req.namespace, Name: candidate.name}, Spec: req.spec()}
			if err = who.create(ctx, link); err == nil {
				s.names.confirm(subject, candidate.name)
				return link, true, nil
			} else if !apierrors.IsAlreadyExists(err) {
				return nil, false, relay("creating the link", err)
			}
			link, err = s.catalog.liveLink(ctx, req.namespace, candidate.name)
		}
		if err != nil {
			return nil, false, fmt.Errorf("reading link %s/%s: %w", req.namespace, candidate.name, err)
		}
		if s.reusable(link, req) {
			return link, false, nil
		}
	}
	return nil, false, refuse(http.StatusConflict, "conflict",
		"%d earlier links for this URL were edited, disabled or have expired: restore or delete one, such as %q", maxAttempts, candidate.name)
}

func (s *Server) reusable(link *v1.ShortLink, req *request) bool {
	checked, refusal := route.New(&link.Spec)
	if refusal != nil || link.DeletionTimestamp != nil || link.Spec.Domain != req.domain || strings.TrimSpace(link.Spec.Target) != req.longURL {
		return false
	}
	state, _ := checked.State(s.options.Clock.Now())
	return state == route.Redirecting
}

// await answers once the catalog shows the link served or refused, so that this
// replica can expand every short URL that it has given out.
func (s *Server) await(ctx context.Context, link *v1.ShortLink) (doc *urlDocument, err error) {
	cause := "ask again, or ask an administrator whether shortlink-controller is running"
	err = wait.PollUntilContextTimeout(ctx, pollInterval, s.options.ReadyTimeout, true, func(context.Context) (bool, error) {
		current := s.catalog.link(link.Namespace, link.Name)
		if current == nil || current.UID != link.UID || current.Generation < link.Generation || current.Status.ObservedGeneration != current.Generation {
			return false, nil
		}
		if domain := s.catalog.domain(current.Spec.Domain); domain != nil {
			if found := s.catalog.match(domain, current.Status.Code, s.options.Clock.Now()); found.standing == active && found.link.UID == link.UID {
				doc = found.document(domain)
				return true, nil
			}
		}
		if ready := meta.FindStatusCondition(current.Status.Conditions, v1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			if meta.IsStatusConditionTrue(current.Status.Conditions, v1.ConditionStalled) {
				return false, refusedFor(&route.Refusal{Reason: ready.Reason, Message: ready.Message})
			}
			cause = ready.Message
		}
		return false, nil
	})
	if wait.Interrupted(err) {
		return nil, unavailable("link %q is not ready after %s: %s", link.Name, s.options.ReadyTimeout, cause)
	}
	return doc, err
}

// withdraw deletes a link that its caller will never get, and returns cause with what became of it.
func withdraw(ctx context.Context, who *caller, link *v1.ShortLink, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	err := who.remove(ctx, link)
	if p, ok := errors.AsType[*apiError](cause); ok && err != nil && !apierrors.IsNotFound(err) {
		p.Message += fmt.Sprintf("; this key could not delete the link, so remove it with: kubectl delete shortlink %s -n %s", link.Name, link.Namespace)
	}
	return cause
}

// refusedError is a domain's refusal of a link, which waiting will not cure.
type refusedError struct{ *apiError }

func (e *refusedError) Unwrap() error { return e.apiError }

func refusedFor(refusal *route.Refusal) error {
	status, reason := http.StatusBadRequest, "invalid"
	switch refusal.Reason {
	case v1.ReasonNamespaceNotAllowed:
		status, reason = http.StatusForbidden, "forbidden"
	case v1.ReasonCodeLimitReached:
		status, reason = http.StatusForbidden, "quotaExceeded"
	}
	return &refusedError{refuse(status, reason, "%s: %s", refusal.Reason, strings.Replace(refusal.Message, "spec.target", "longUrl", 1))}
}

func unknownDomain(name string) *apiError {
	return invalid("domain", "%q does not exist: choose one that kubectl get linkdomains shows", name)
}
