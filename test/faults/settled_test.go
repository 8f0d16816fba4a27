package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// snapshot is the cluster as it is listed.
type snapshot struct {
	links  map[v1.LinkReference]*v1.ShortLink
	claims map[codeID]*v1.CodeClaim
	naming map[v1.LinkReference][]*v1.CodeClaim
}

func (w *world) snapshot(ctx context.Context) snapshot {
	var links v1.ShortLinkList
	var claims v1.CodeClaimList
	Expect(w.client.List(ctx, &links)).To(Succeed())
	Expect(w.client.List(ctx, &claims)).To(Succeed())
	s := snapshot{map[v1.LinkReference]*v1.ShortLink{}, map[codeID]*v1.CodeClaim{}, map[v1.LinkReference][]*v1.CodeClaim{}}
	for _, link := range links.Items {
		s.links[idOf(&link)] = &link
	}
	for _, claim := range claims.Items {
		s.claims[codeIn(claim.Spec.Domain, claim.Spec.Code)] = &claim
		s.naming[claim.Spec.Link] = append(s.naming[claim.Spec.Link], &claim)
	}
	return s
}

// awaitSettled returns what is still wrong after a long wait, if anything.
func (w *world) awaitSettled(ctx context.Context) (breaches []breach) {
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 45*time.Second, true, func(context.Context) (bool, error) {
		s := w.snapshot(ctx)
		breaches = w.history.differences(s)
		for _, link := range s.links {
			breaches = append(breaches, s.judge(link)...)
		}
		if len(breaches) == 0 {
			breaches = w.visitAll(s)
		}
		return len(breaches) == 0, nil
	})
	return breaches
}

// differences shows that the history is whole, and that no claim is gone.
func (h *history) differences(s snapshot) (breaches []breach) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.claims {
		if s.claims[c] == nil {
			breaches = append(breaches, breach{noStrangers, "the claim on " + c.url() + " is gone", []string{c.key}})
		}
	}
	for c, claim := range s.claims {
		if seen := h.claims[c].now(); seen == nil || seen.ResourceVersion != claim.ResourceVersion {
			breaches = append(breaches, breach{settles, "the claim on " + c.url() + " is still changing", []string{c.key}})
		}
	}
	for id, link := range s.links {
		if seen := h.links[id].now(); seen == nil || seen.ResourceVersion != link.ResourceVersion {
			breaches = append(breaches, breach{settles, nameOf(id) + " is still changing", []string{nameOf(id)}})
		}
	}
	return breaches
}

// judge holds a link's status to what its spec and the claims call for.
func (s snapshot) judge(link *v1.ShortLink) (breaches []breach) {
	id, domain := idOf(link), link.Spec.Domain
	wrong := func(c, how string) {
		breaches = append(breaches, breach{settles, nameOf(id) + " " + how, []string{nameOf(id), c}})
	}
	var due []string
	generated := false
	for _, claim := range s.naming[id] {
		if wants(link, claim) {
			due, generated = append(due, claim.Spec.Code), generated || claim.Spec.Origin == v1.OriginGenerated
		}
	}
	refused := false
	for _, c := range declared(link) {
		if !has(domain, due, codeIn(domain, c)) {
			if refused = true; !s.mayRefuse(link, c) {
				wrong(c, "lacks "+c+", which it could have")
			}
		}
	}
	for _, c := range link.Spec.RetiredCodes {
		if s.claims[codeIn(domain, c)] == nil && !s.underStranger(link, c) {
			wrong(c, "retires "+c+", which has no claim")
		}
	}
	for _, c := range due {
		if !has(domain, listed(link), codeIn(domain, c)) {
			wrong(c, "does not list "+c)
		}
	}
	for _, c := range listed(link) {
		if !has(domain, due, codeIn(domain, c)) && !s.keepsOldCode(link, c, due) {
			wrong(c, "still lists "+c)
		}
	}
	switch {
	case link.Spec.Code == "" && !generated:
		wrong("", "has no generated code")
	case link.Status.ObservedGeneration != link.Generation, strings.HasPrefix(link.Status.URL, forgedURL):
		wrong("", "has a status that no controller made for this spec")
	case refused == (reasonOf(link) == v1.ReasonGranted):
		wrong("", "has the wrong reason, "+reasonOf(link))
	}
	return breaches
}

func (s snapshot) mayRefuse(link *v1.ShortLink, c string) bool {
	id := codeIn(link.Spec.Domain, c)
	claim := s.claims[id]
	if has(id.domain, link.Spec.RetiredCodes, id) {
		return true
	} else if claim == nil {
		return s.underStranger(link, c)
	}
	return claim.Spec.Link.Namespace != link.Namespace || wants(s.links[claim.Spec.Link], claim)
}

// underStranger reports whether c is nested in a first segment that is neither shared nor this namespace's.
func (s snapshot) underStranger(link *v1.ShortLink, c string) bool {
	segment, _, nested := strings.Cut(c, "/")
	id := codeIn(link.Spec.Domain, segment)
	return nested && id.key != sharedPrefix && s.claims[id] != nil && s.claims[id].Spec.Link.Namespace != link.Namespace
}

// keepsOldCode reports whether c stands in for a spec.code that was refused.
func (s snapshot) keepsOldCode(link *v1.ShortLink, c string, due []string) bool {
	domain := link.Spec.Domain
	claim := s.claims[codeIn(domain, c)]
	return c == link.Status.Code && link.Spec.Code != "" && !has(domain, due, codeIn(domain, link.Spec.Code)) &&
		claim != nil && claim.Spec.Link == idOf(link) && !has(domain, link.Spec.RetiredCodes, codeIn(domain, c))
}

// visitAll asks every redirector for every code that was ever claimed.
func (w *world) visitAll(s snapshot) []breach {
	for _, p := range w.redirectors {
		l, site := p.current()
		if site == nil {
			return []breach{{promise: settles, detail: l.name + " is not running"}}
		}
		for c, claim := range s.claims {
			statuses, location := []int{http.StatusGone}, ""
			if link := s.links[claim.Spec.Link]; link != nil && has(link.Spec.Domain, listed(link), c) {
				statuses, location = []int{http.StatusFound}, link.Spec.Target
			} else if claim.Spec.Origin == v1.OriginReserved {
				statuses = append(statuses, http.StatusNotFound)
			}
			if got, err := site.Visit(c.url()); err != nil || got.Location != location || !slices.Contains(statuses, got.Status) {
				detail := fmt.Sprintf("%s answers %s with %d %q (error %v), and not with %v %q", l.name, c.url(), got.Status, got.Location, err, statuses, location)
				return []breach{{settles, detail, []string{c.key, nameOf(claim.Spec.Link)}}}
			}
		}
	}
	return nil
}

// awaitSilence waits for a quiet spell that is longer than a Lease, and than a retry that races cause.
func (w *world) awaitSilence(ctx context.Context) []breach {
	writes, since := w.writes.Load(), time.Now()
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		if now := w.writes.Load(); now != writes {
			writes, since = now, time.Now()
		}
		return time.Since(since) > leaseDuration+time.Second, nil
	})
	if err != nil {
		return []breach{{settles, "the controllers go on writing", []string{"healed"}}}
	}
	return nil
}
