package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Expansion is what has become of a code.
type Expansion struct {
	ShortURL  string    `json:"shortURL,omitempty"`
	Domain    string    `json:"domain"`
	Code      string    `json:"code"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	Origin    v1.Origin `json:"origin,omitempty"`
	State     string    `json:"state"`
	// Page is set if the URL asks for the code's QR code or info page.
	Page string `json:"page,omitempty"`
	// Location is where a visitor goes whom no rule or variant picks, and OtherTargets where those lead.
	Location     string   `json:"location,omitempty"`
	StatusCode   int      `json:"statusCode,omitempty"`
	OtherTargets []string `json:"otherTargets,omitempty"`
	Why          string   `json:"why,omitempty"`

	// Served is true of a link's code even while the link is not active.
	Served bool `json:"-"`
	// claimed ends a search.
	claimed bool
}

func (e Expansion) because(state, format string, args ...any) Expansion {
	e.State, e.Why = state, fmt.Sprintf(format, args...)
	return e
}

// judge says what has become of one code.
func (l *codeLookup) judge(ctx context.Context, c string, visit route.Request) (Expansion, error) {
	e := Expansion{Domain: l.domain.Name, Code: c}
	if fault := whyNoCode(c); fault != "" {
		return e.because("Unknown", "%s", fault), nil
	}
	var claim *v1.CodeClaim
	var err error
	if !l.claimsHidden {
		claim, err = claimOn(ctx, l.kube, l.domain.Name, c)
		l.claimsHidden = apierrors.IsForbidden(err)
	}
	switch {
	case l.claimsHidden:
		return l.judgeByLinks(ctx, e, visit)
	case err != nil:
		return e, err
	case claim == nil:
		return l.judgeUnclaimed(ctx, e), nil
	}

	holder := claim.Spec.Link
	e.Code, e.Namespace, e.Name, e.Origin, e.claimed = claim.Spec.Code, holder.Namespace, holder.Name, claim.Spec.Origin, true
	if holder.Name == "" {
		return l.judgeReserved(ctx, e, claim.Spec.CodeMatching)
	}
	link := &v1.ShortLink{}
	switch err := l.kube.Get(ctx, client.ObjectKey{Namespace: holder.Namespace, Name: holder.Name}, link); {
	case apierrors.IsNotFound(err):
		return e.because("Deleted", "its link was deleted: apply the link again, or ask an administrator to release the code"), nil
	case apierrors.IsForbidden(err):
		return e.because("Hidden", "you may not read its link: ask the owner"), nil
	case err != nil:
		return e, fmt.Errorf("read link %s/%s: %w", holder.Namespace, holder.Name, err)
	}
	return l.judgeLink(e, link, claim.Spec.CodeMatching, visit), nil
}

// judgeUnclaimed looks for a link that asks for the code in vain. That only
// adds to the answer, so it does no harm if the user may list no links.
func (l *codeLookup) judgeUnclaimed(ctx context.Context, e Expansion) Expansion {
	links, _ := l.ownLinks(ctx)
	for i := range links {
		link := &links[i]
		if link.Spec.Domain == e.Domain && code.Contains(link.Spec.DeclaredCodes(), e.Code, l.domain.Spec.CodeMatching) {
			return e.because(v1.ReasonNotServed, "link %s/%s asks for it and does not have it: %s", link.Namespace, link.Name, whyUnready(link))
		}
	}
	if l.claimsHidden {
		return e.because("Unknown", "no link %s has it: check the spelling, or choose another --namespace", l.searched())
	}
	return e.because("Unknown", "no link has or had it: check the spelling and the domain")
}

func (l *codeLookup) judgeByLinks(ctx context.Context, e Expansion, visit route.Request) (Expansion, error) {
	links, err := l.ownLinks(ctx)
	if err != nil {
		return e, err
	}
	matching := l.domain.Spec.CodeMatching
	for _, codes := range []func(*v1.ShortLink) []string{
		func(link *v1.ShortLink) []string { return link.Status.Codes() },
		func(link *v1.ShortLink) []string { return link.Spec.RetiredCodes },
	} {
		for i := range links {
			held := codes(&links[i])
			if n := slices.IndexFunc(held, func(c string) bool { return code.Same(c, e.Code, matching) }); n >= 0 && links[i].Spec.Domain == e.Domain {
				e.Code, e.Namespace, e.Name, e.claimed = held[n], links[i].Namespace, links[i].Name, true
				return l.judgeLink(e, &links[i], matching, visit), nil
			}
		}
	}
	return l.judgeUnclaimed(ctx, e), nil
}

func (l *codeLookup) judgeReserved(ctx context.Context, e Expansion, matching v1.CodeMatching) (Expansion, error) {
	links, err := cli.ListLinks(ctx, l.kube, e.Namespace, labels.Everything())
	if err != nil && !apierrors.IsForbidden(err) {
		return e, err
	}
	retired := slices.ContainsFunc(links, func(link v1.ShortLink) bool {
		return link.Spec.Domain == e.Domain && code.Contains(link.Spec.RetiredCodes, e.Code, matching)
	})
	if l.domain.ReservedAsRetired(e.Code, retired) {
		return e.because("Retired", "its namespace retired it: use the link's present code"), nil
	}
	e.claimed = false
	return e.because("Reserved", "it is kept for the codes under it, or was retired by a link that is gone: ask for a whole code"), nil
}

func (l *codeLookup) judgeLink(e Expansion, link *v1.ShortLink, matching v1.CodeMatching, visit route.Request) Expansion {
	active := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionActive)
	listed := code.Contains(link.Status.Codes(), e.Code, matching)
	switch {
	case link.Spec.Domain != e.Domain:
		return e.because("Moved", "its link moved to domain %q: move it back, or use its short URL there", link.Spec.Domain)
	case code.Contains(link.Spec.RetiredCodes, e.Code, matching):
		return e.because("Retired", "its link lists it in retiredCodes: use the link's present code")
	case !listed && e.Origin != v1.OriginGenerated && !code.Contains(link.Spec.DeclaredCodes(), e.Code, matching):
		return e.because("Dropped", "its link no longer declares it: add it to the link's aliases")
	case !listed, active != nil && active.Reason == v1.ReasonNotServed && link.Status.ObservedGeneration == link.Generation:
		return e.because(v1.ReasonNotServed, "%s", whyUnready(link))
	}
	// With no rules and variants, the answer does not depend on who asks.
	plain := link.Spec
	plain.Rules, plain.Variants = nil, nil
	whole, refusal := route.New(&link.Spec)
	if refusal == nil && !l.domainsHidden {
		refusal = l.domain.Admit(whole, link.Spec.DeclaredCodes(), e.Code)
	}
	if refusal != nil {
		return e.because(v1.ReasonNotServed, "%s: %s", refusal.Reason, refusal.Message)
	}
	r, _ := route.New(&plain) // a part of what was just accepted
	visit.Time = time.Now()
	redirect, state := r.Redirect(&visit)
	e.ShortURL, e.Served = l.domain.ShortURL(e.Code), true
	e.State, e.Location, e.StatusCode = string(state), redirect.Location, redirect.StatusCode
	switch {
	case visit.Subpath != "" && (!r.ServesSubpaths() || state == route.Redirecting && e.Location == ""):
		e.Served = false
		return e.because("Unknown", "its link does not serve the subpath %.200q: check the spelling, and the link's subpathTarget", visit.Subpath)
	case state == route.Disabled:
		e.Why = "its link is disabled: set spec.disabled to false"
	case state == route.Scheduled:
		e.Why = "its link starts at " + link.Spec.StartTime.UTC().Format(time.RFC3339) + ": wait, or change spec.startTime"
	case state == route.Expired:
		e.Why = "its link expired at " + link.Spec.ExpirationTime.UTC().Format(time.RFC3339) + ": change spec.expirationTime"
	case visit.Subpath == "":
		for field, url := range whole.Targets() {
			if strings.Contains(field, "[") {
				e.OtherTargets = append(e.OtherTargets, url.Location)
			}
		}
	}
	return e
}

// whyNoCode says why text is no spelling of any code, or nothing.
func whyNoCode(text string) string {
	if err := code.Validate(text, v1.MatchExact); err != nil && code.Validate(code.Key(text, v1.MatchExact), v1.MatchExact) != nil {
		return err.Error()
	}
	return ""
}

func whyUnready(link *v1.ShortLink) string {
	ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || link.Status.ObservedGeneration != link.Generation {
		return "no controller has granted it yet: ask an administrator whether shortlink-controller is running"
	}
	return ready.Reason + ": " + ready.Message
}
