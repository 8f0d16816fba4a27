package faults_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// snapshot is all links, claims and domains, listed from the API server. naming has the claims by their
// owner, and teams has each namespace's teamLabel.
type snapshot struct {
	links   map[v1.LinkReference]*v1.ShortLink
	claims  map[codeID]*v1.CodeClaim
	naming  map[v1.LinkReference][]*v1.CodeClaim
	domains map[string]v1.LinkDomainSpec
	teams   map[string]string
}

func (w *world) snapshot(ctx context.Context) snapshot {
	var links v1.ShortLinkList
	var claims v1.CodeClaimList
	Expect(w.client.List(ctx, &links)).To(Succeed())
	Expect(w.client.List(ctx, &claims)).To(Succeed())
	s := snapshot{
		links: map[v1.LinkReference]*v1.ShortLink{}, claims: map[codeID]*v1.CodeClaim{}, naming: map[v1.LinkReference][]*v1.CodeClaim{},
		domains: map[string]v1.LinkDomainSpec{}, teams: map[string]string{},
	}
	for _, name := range domains {
		s.domains[name] = w.currentDomain(ctx, name).Spec
	}
	for _, name := range namespaces {
		s.teams[name] = w.teamOf(ctx, name)
	}
	for _, link := range links.Items {
		s.links[idOf(&link)] = &link
	}
	for _, claim := range claims.Items {
		s.claims[codeIn(claim.Spec.Domain, claim.Spec.Code)] = &claim
		s.naming[claim.Spec.Link] = append(s.naming[claim.Spec.Link], &claim)
	}
	return s
}

// awaitSettled waits up to 45 seconds for every status and every redirect to be right. It returns what is
// still wrong then.
func (w *world) awaitSettled(ctx context.Context) (violations []violation) {
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 45*time.Second, true, func(context.Context) (bool, error) {
		s := w.snapshot(ctx)
		violations = w.history.differences(s)
		for _, link := range s.links {
			violations = append(violations, s.checkLink(link)...)
		}
		if len(violations) == 0 {
			violations = w.visitAll(s)
		}
		return len(violations) == 0, nil
	})
	return violations
}

// differences compares the history with a snapshot. It reports claims that are gone without a release, and objects
// whose latest revision the history has not seen yet.
func (h *history) differences(s snapshot) (violations []violation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.claims {
		if s.claims[c] == nil && !h.claims[c].at(endOfTime).released {
			violations = append(violations, violation{noStrangers, "the claim on " + c.url() + " is gone", []string{c.key}})
		}
	}
	for c, claim := range s.claims {
		if seen := h.claims[c].now(); seen == nil || seen.ResourceVersion != claim.ResourceVersion {
			violations = append(violations, violation{settles, "the claim on " + c.url() + " is still changing", []string{c.key}})
		}
	}
	for id, link := range s.links {
		if seen := h.links[id].now(); seen == nil || seen.ResourceVersion != link.ResourceVersion {
			violations = append(violations, violation{settles, nameOf(id) + " is still changing", []string{nameOf(id)}})
		}
	}
	return violations
}

// checkLink checks that a link's status is the one that its spec and the claims call for.
func (s snapshot) checkLink(link *v1.ShortLink) (violations []violation) {
	id, domain := idOf(link), link.Spec.Domain
	violated := func(c, how string) {
		violations = append(violations, violation{settles, nameOf(id) + " " + how, []string{nameOf(id), c}})
	}
	if !s.admits(link) {
		if reasonOf(link) != v1.ReasonNamespaceNotAllowed || !isReconciled(link) {
			violated("", "is not refused for its namespace, but has the reason "+reasonOf(link))
		}
		return violations
	}
	var expected []string
	generated := false
	for _, claim := range s.naming[id] {
		if wants(link, claim) {
			expected, generated = append(expected, claim.Spec.Code), generated || claim.Spec.Origin == v1.OriginGenerated
		}
	}
	refused := false
	for _, c := range declared(link) {
		if !has(domain, expected, codeIn(domain, c)) {
			if refused = true; !s.mayRefuse(link, c) {
				violated(c, "lacks "+c+", which it could have")
			}
		}
	}
	for _, c := range link.Spec.RetiredCodes {
		if s.claims[codeIn(domain, c)] == nil && !s.underOtherNamespace(link, c) {
			violated(c, "retires "+c+", which has no claim")
		}
	}
	for _, c := range expected {
		if !has(domain, listed(link), codeIn(domain, c)) {
			violated(c, "does not list "+c)
		}
	}
	for _, c := range listed(link) {
		if !has(domain, expected, codeIn(domain, c)) && !s.keepsOldCode(link, c, expected) {
			violated(c, "still lists "+c)
		}
	}
	switch {
	case link.Spec.Code == "" && !generated:
		violated("", "has no generated code")
	case !isReconciled(link):
		violated("", "has a status that no controller made for this spec")
	case refused == (reasonOf(link) == v1.ReasonGranted), reasonOf(link) == v1.ReasonNamespaceNotAllowed:
		violated("", "has the wrong reason, "+reasonOf(link))
	}
	return violations
}

func isReconciled(link *v1.ShortLink) bool {
	return link.Status.ObservedGeneration == link.Generation && !strings.HasPrefix(link.Status.URL, forgedURL)
}

// admits reports whether the link's domain selects its namespace. It knows only the selectors that selecting makes.
func (s snapshot) admits(link *v1.ShortLink) bool {
	selector := s.domains[link.Spec.Domain].NamespaceSelector
	return selector == nil || slices.Contains(selector.MatchExpressions[0].Values, s.teams[link.Namespace])
}

// mayRefuse reports whether there is a valid reason to refuse the link the code c, which it declares.
func (s snapshot) mayRefuse(link *v1.ShortLink, c string) bool {
	id := codeIn(link.Spec.Domain, c)
	claim := s.claims[id]
	if has(id.domain, link.Spec.RetiredCodes, id) {
		return true
	} else if claim == nil {
		return s.underOtherNamespace(link, c)
	}
	return claim.Spec.Link.Namespace != link.Namespace || wants(s.links[claim.Spec.Link], claim)
}

// underOtherNamespace reports whether c is nested under a first segment that another namespace owns and
// that is not a shared prefix.
func (s snapshot) underOtherNamespace(link *v1.ShortLink, c string) bool {
	segment, _, nested := strings.Cut(c, "/")
	id := codeIn(link.Spec.Domain, segment)
	return nested && !has(id.domain, s.domains[id.domain].SharedPrefixes, id) && s.claims[id] != nil && s.claims[id].Spec.Link.Namespace != link.Namespace
}

// keepsOldCode reports whether c is the link's previous code, which it keeps because its new spec.code was
// refused.
func (s snapshot) keepsOldCode(link *v1.ShortLink, c string, expected []string) bool {
	domain := link.Spec.Domain
	claim := s.claims[codeIn(domain, c)]
	return c == link.Status.Code && link.Spec.Code != "" && !has(domain, expected, codeIn(domain, link.Spec.Code)) &&
		claim != nil && claim.Spec.Link == idOf(link) && !has(domain, link.Spec.RetiredCodes, codeIn(domain, c))
}

// visitAll asks every redirector for every code that was ever claimed.
func (w *world) visitAll(s snapshot) []violation {
	for _, p := range w.redirectors {
		l, instance := p.current()
		if instance == nil {
			return []violation{{promise: settles, detail: l.name + " is not running"}}
		}
		for _, c := range w.history.everClaimed() {
			statuses, location, holder := s.rightAnswer(c)
			if got, err := instance.Visit(c.url()); err != nil || got.Location != location || !slices.Contains(statuses, got.Status) {
				detail := fmt.Sprintf("%s answers %s with %d %q (error %v), and not with %v %q", l.name, c.url(), got.Status, got.Location, err, statuses, location)
				return []violation{{settles, detail, []string{c.key, nameOf(holder)}}}
			}
		}
	}
	return nil
}

// rightAnswer returns the statuses that a code may be answered with, its Location, and its holder.
func (s snapshot) rightAnswer(c codeID) (statuses []int, location string, holder v1.LinkReference) {
	claim := s.claims[c]
	if claim == nil {
		// The code was released, or lost with etcd. A nested one is now a subpath of a code that may be gone.
		if statuses = []int{http.StatusNotFound}; strings.Contains(c.key, "/") {
			statuses = append(statuses, http.StatusGone)
		}
		return statuses, "", holder
	}
	holder = claim.Spec.Link
	link := s.links[holder]
	inStatus := link != nil && has(link.Spec.Domain, listed(link), c)
	switch {
	case claim.Spec.Origin == v1.OriginReserved:
		return []int{http.StatusGone, http.StatusNotFound}, "", holder
	case inStatus && s.admits(link):
		return []int{http.StatusFound}, link.Spec.Target, holder
	case link != nil && !s.admits(link) && (wants(link, claim) || inStatus && !has(c.domain, link.Spec.RetiredCodes, c)):
		return []int{http.StatusNotFound}, "", holder
	}
	return []int{http.StatusGone}, "", holder
}

// everClaimed returns every code that has had a claim, including those that were released or lost with etcd.
func (h *history) everClaimed() []codeID {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(h.claims)), maps.Keys(h.lost.claims))
}

// awaitNoWrites waits until the controllers have written nothing for longer than a Lease lasts. That is
// also longer than the delay before a retry after a conflict.
func (w *world) awaitNoWrites(ctx context.Context) []violation {
	if w.awaitQuiet(ctx, leaseDuration+time.Second) != nil {
		return []violation{{settles, "the controllers go on writing", []string{"healed"}}}
	}
	return nil
}

// awaitQuiet waits up to 30 seconds for a time of length d in which the controllers write nothing.
func (w *world) awaitQuiet(ctx context.Context, d time.Duration) error {
	writes, since := w.writes.Load(), time.Now()
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		if now := w.writes.Load(); now != writes {
			writes, since = now, time.Now()
		}
		return time.Since(since) > d, nil
	})
}
