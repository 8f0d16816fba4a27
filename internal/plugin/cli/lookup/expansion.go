package lookup

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Expansion says who owns a code, where it leads and, if it leads nowhere, why. Scripts read it as JSON.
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
	// Location is where a visitor goes if no rule or variant applies. OtherTargets are the targets of
	// the rules and variants.
	Location     string   `json:"location,omitempty"`
	StatusCode   int      `json:"statusCode,omitempty"`
	OtherTargets []string `json:"otherTargets,omitempty"`
	Why          string   `json:"why,omitempty"`

	// Served is true if the redirector serves the code, even while its link is not active.
	Served bool `json:"-"`
}

// because returns the expansion with a state, and the reason for it.
func (e Expansion) because(state, format string, args ...any) Expansion {
	e.State, e.Why = state, fmt.Sprintf(format, args...)
	return e
}

// explain puts the result of a lookup into words.
func (s *search) explain(reading resolve.Reading, result resolve.Result) Expansion {
	if result.Standing == resolve.Unclaimed {
		return s.explainUnclaimed(Expansion{Domain: s.domain.Name, Code: reading.Code.Text})
	}
	claim, link := result.Claim, result.Link
	e := Expansion{Domain: claim.Domain, Code: claim.Code, Namespace: claim.Holder.Namespace, Name: claim.Holder.Name, Origin: claim.Origin}
	switch standing := s.standing(result); {
	case standing == resolve.Blocked:
		return e.because(v1.ReasonBlocked, "%s", result.Refusal.Message)
	case s.forbidden.blocks && !standing.Gone() && isBlockedByStatus(link.Object, claim.Code):
		return e.because(v1.ReasonBlocked, "%s", meta.FindStatusCondition(link.Object.Status.Conditions, v1.ConditionReady).Message)
	case standing == resolve.Served:
		return s.explainServed(e, reading, link)
	case standing == resolve.Reserved:
		return e.because("Reserved", "it is kept for the codes under it, or was retired by a link that is gone: ask for a whole code")
	case standing == resolve.Retired && claim.Holder.Name == "":
		return e.because("Retired", "its namespace retired it: use the link's present code")
	case standing == resolve.Retired:
		return e.because("Retired", "its link lists it in retiredCodes: use the link's present code")
	case standing == resolve.Deleted && s.forbidden.link:
		return e.because("Hidden", "you may not read its link: ask the owner")
	case standing == resolve.Deleted:
		return e.because("Deleted", "its link was deleted: apply the link again, or ask an administrator to release the code")
	case standing == resolve.Moved:
		return e.because("Moved", "its link moved to domain %q: move it back, or use its short URL there", link.Domain)
	case standing == resolve.Dropped:
		return e.because("Dropped", "its link no longer declares it: add it to the link's aliases")
	case standing == resolve.Refused && link.Object.Spec.TargetRef != nil && link.Object.Status.Target == "":
	case standing == resolve.Refused:
		return e.because(v1.ReasonNotServed, "%s: %s", result.Refusal.Reason, result.Refusal.Message)
	}
	return e.because(v1.ReasonNotServed, "%s", whyPending(link.Object))
}

// isBlockedByStatus stands in for the blocks that the user may not read. link may be nil. A link that is still
// served has only some of its codes blocked, and its status names the first of those.
func isBlockedByStatus(link *v1.ShortLink, c string) bool {
	if link == nil || !cli.IsBlocked(link) {
		return false
	}
	return !cli.IsServed(link) ||
		strings.HasPrefix(meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady).Message, fmt.Sprintf("code %q ", c))
}

// standing returns the result's standing, unless the user may not read the domain or the namespace.
// The lookup could not apply the domain's policy then, so the link's own status decides. If that says
// that the link is not served, the result is Pending, which makes explain quote the status.
func (s *search) standing(result resolve.Result) resolve.Standing {
	policyUnknown := s.forbidden.domains || s.forbidden.namespace
	if !result.Standing.Granted() || result.Link.Invalid != nil || !policyUnknown && !s.hostless {
		return result.Standing
	}
	link := result.Link.Object
	active := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionActive)
	switch {
	case active != nil && active.Reason == v1.ReasonNotServed && link.Status.ObservedGeneration == link.Generation:
		return resolve.Pending
	case s.forbidden.domains, result.Refusal == resolve.UnknownNamespace:
		return resolve.Served
	}
	return result.Standing
}

// explainUnclaimed looks among the user's own links for one that declares the code and has not got
// it. That only adds to the answer, so it is no error if the user may not list links.
func (s *search) explainUnclaimed(e Expansion) Expansion {
	if why := whyNotACode(e.Code); why != "" {
		return e.because("Unknown", "%s", why)
	}
	links, _ := s.ownLinks()
	for i := range links {
		link := &links[i]
		if link.Spec.Domain == e.Domain && code.Contains(link.Spec.DeclaredCodes(), e.Code, s.domain.Spec.CodeMatching) {
			return e.because(v1.ReasonNotServed, "link %s/%s asks for it and does not have it: %s", link.Namespace, link.Name, whyPending(link))
		}
	}
	if s.forbidden.claims {
		return e.because("Unknown", "no link %s has it: check the spelling, or choose another --namespace", s.ownScope())
	}
	return e.because("Unknown", "no link has or had it: check the spelling and the domain")
}

// explainServed says where a served code leads now.
func (s *search) explainServed(e Expansion, reading resolve.Reading, link resolve.Link) Expansion {
	visit := route.Request{Time: time.Now(), Subpath: reading.Subpath}
	if reading.View == resolve.Redirect {
		visit.Query = s.query
	}
	redirect, state := link.Route.WithoutAlternatives().Redirect(&visit)
	if refusal := resolve.BlockOfVisit(s.blocks, &visit, &redirect); refusal != nil {
		return e.because(v1.ReasonBlocked, "%s", refusal.Message)
	}
	e.ShortURL, e.State, e.Location, e.StatusCode = s.domain.ShortURL(e.Code), string(state), redirect.Location, redirect.StatusCode
	switch spec := &link.Object.Spec; {
	case !reading.ServedBy(link.Route), state == route.Redirecting && e.Location == "":
		return e.because("Unknown", "its link does not serve the subpath %.200q: check the spelling, and the link's subpathTarget", visit.Subpath)
	case state == route.Disabled:
		e.Why = "its link is disabled: set spec.disabled to false"
	case state == route.Scheduled:
		e.Why = "its link starts at " + spec.StartTime.UTC().Format(time.RFC3339) + ": wait, or change spec.startTime"
	case state == route.Expired:
		e.Why = "its link expired at " + spec.ExpirationTime.UTC().Format(time.RFC3339) + ": change spec.expirationTime"
	case visit.Subpath == "":
		for url := range link.Route.Alternatives() {
			e.OtherTargets = append(e.OtherTargets, url.Location)
		}
	}
	if ready := meta.FindStatusCondition(link.Object.Status.Conditions, v1.ConditionReady); ready != nil && ready.Reason == v1.ReasonTooLarge {
		// Each redirector decides for itself, and the plugin cannot ask them.
		e.Why = "a redirector may answer 503 instead: " + ready.Reason + ": " + ready.Message
	}
	e.Served = true
	switch {
	case reading.View == resolve.QR:
		e.Page = "QR"
	case reading.View == resolve.Info && s.domain.HasInfoPages():
		e.Page = "Info"
	case reading.View == resolve.Info:
		e.Location, e.StatusCode, e.Why = "", 0, "the domain's infoPages is Disabled: ask for the code alone"
	}
	return e
}

// whyPending says, from a link's status, why it has not been granted a code.
func whyPending(link *v1.ShortLink) string {
	ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || link.Status.ObservedGeneration != link.Generation {
		return "no controller has granted it yet: ask an administrator whether shortlink-controller is running"
	}
	return ready.Reason + ": " + ready.Message
}
