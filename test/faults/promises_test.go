package faults_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// The checks in this file and in settled_test.go state the rules again on purpose. They share no code with
// the product, so that a bug there cannot hide itself.

// These are the promises of docs/architecture.md, and three more that the suite checks.
const (
	oneOwner    = "one owner"
	noStrangers = "no strangers"
	noDrift     = "no drift"
	cheapClicks = "cheap clicks"
	trueStatus  = "a status is true"
	settles     = "everything settles"
	policyHolds = "a domain's policy holds"
)

// endOfTime is later than every revision.
const endOfTime = 1 << 62

func has(domain string, codes []string, c codeID) bool {
	return slices.ContainsFunc(codes, func(other string) bool { return codeIn(domain, other) == c })
}

func declared(link *v1.ShortLink) []string {
	return slices.DeleteFunc(append([]string{link.Spec.Code}, link.Spec.Aliases...), func(c string) bool { return c == "" })
}

func listed(link *v1.ShortLink) []string {
	return slices.DeleteFunc(append([]string{link.Status.Code}, link.Status.Aliases...), func(c string) bool { return c == "" })
}

func wants(link *v1.ShortLink, claim *v1.CodeClaim) bool {
	c := codeIn(claim.Spec.Domain, claim.Spec.Code)
	return link != nil && link.Spec.Domain == c.domain && !has(c.domain, link.Spec.RetiredCodes, c) &&
		(claim.Spec.Origin == v1.OriginGenerated || has(c.domain, declared(link), c))
}

// brokenPromises checks every revision of every claim and link.
func (h *history) brokenPromises() (violations []violation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c, claims := range h.claims {
		var last revision[v1.CodeClaim]
		for i, r := range claims {
			if r.object == nil {
				continue
			}
			if r.object.Spec.Link.Namespace == outsider {
				violations = append(violations, violation{policyHolds, c.url() + " was claimed for a namespace that no selector has matched", []string{c.key}})
			}
			// A release ends what was promised for a code, so its next claim counts as a first one.
			if i > 0 && !claims[i-1].released {
				violations = append(violations, h.checkClaimChange(c, last, r, claims[i-1].object == nil)...)
			}
			last = r
		}
	}
	for _, links := range h.links {
		for i := 1; i < len(links); i++ {
			before, after := links[i-1].object, links[i].object
			if before != nil && after != nil && before.Generation == after.Generation && maps.Equal(before.Annotations, after.Annotations) && !strings.HasPrefix(after.Status.URL, forgedURL) {
				violations = append(violations, h.checkStatusWrite(links[i-1], links[i])...)
			}
		}
	}
	return violations
}

// checkClaimChange checks that a claim changed its owner only in a way that the protocol allows.
func (h *history) checkClaimChange(c codeID, before, after revision[v1.CodeClaim], deletedBetween bool) []violation {
	from, to := before.object.Spec.Link, after.object.Spec.Link
	violated := func(promise, how string) []violation {
		detail := fmt.Sprintf("@%d code %s in %s went from %s to %s, %s", after.at, c.key, c.domain, nameOf(from), nameOf(to), how)
		return []violation{{promise, detail, []string{c.key, nameOf(from), nameOf(to)}}}
	}
	_, byRestore := after.object.Labels[restored]
	switch {
	case before.object.Name != after.object.Name:
		return violated(oneOwner, "by a second claim")
	case deletedBetween && (!byRestore || from != to):
		return violated(noStrangers, "by a claim that was made again")
	case deletedBetween:
		return nil
	case from.Namespace != to.Namespace:
		if wrong := h.checkTransfer(before, after); wrong != "" {
			return violated(noStrangers, wrong)
		}
	case !slices.Equal(before.object.Spec.FormerNamespaces(), after.object.Spec.FormerNamespaces()):
		return violated(noDrift, "and lost the clicks of its former namespaces")
	case from == to && sourceOf(before.object) != nil && sourceOf(after.object) == nil: // A transfer has ended.
	case after.object.Spec.Origin != v1.OriginDeclared:
		return violated(noStrangers, "and was not declared")
	case !everWanted(h.links[to], after.object, after.at) && !everWanted(h.lost.during(after.at).links[to], after.object, endOfTime):
		return violated(noDrift, "which had never declared it")
	case from.Name != "" && h.wantedThroughout(before.object, before.at, after.at):
		return violated(noDrift, "while its holder wanted it")
	}
	return nil
}

func everWanted(link timeline[v1.ShortLink], claim *v1.CodeClaim, before int) bool {
	return slices.ContainsFunc(link, func(r revision[v1.ShortLink]) bool { return r.at < before && wants(r.object, claim) })
}

func (h *history) wantedThroughout(claim *v1.CodeClaim, from, to int) bool {
	holder := h.links[claim.Spec.Link]
	return wants(holder.at(from).object, claim) &&
		!slices.ContainsFunc(holder, func(r revision[v1.ShortLink]) bool { return from < r.at && r.at < to && !wants(r.object, claim) })
}

// checkStatusWrite checks one status that a controller wrote.
func (h *history) checkStatusWrite(before, after revision[v1.ShortLink]) (violations []violation) {
	link, id, domain := after.object, idOf(after.object), after.object.Spec.Domain
	violated := func(promise, c, how string) {
		violations = append(violations, violation{promise, fmt.Sprintf("@%d the status of %s %s", after.at, nameOf(id), how), []string{nameOf(id), c}})
	}
	if link.Status.ObservedGeneration != link.Generation {
		violated(trueStatus, "", fmt.Sprintf("was made for generation %d and written over %d", link.Status.ObservedGeneration, link.Generation))
	}
	for _, c := range listed(link) {
		// A link that is refused keeps the codes of its previous status, even forged ones.
		kept := reasonOf(link) != v1.ReasonGranted && slices.Contains(listed(before.object), c)
		if code := codeIn(domain, c); !kept && !everNamed(h.claims[code], id, after.at) && !everNamed(h.lost.during(after.at).claims[code], id, endOfTime) {
			violated(oneOwner, c, "lists "+c+", whose claim has never named it")
		}
	}
	for _, c := range listed(before.object) {
		claim := h.claims[codeIn(domain, c)].at(after.at)
		held := claim.object != nil && claim.at < before.at && claim.object.Spec.Link == id
		if source := sourceOf(claim.object); source != nil && source.UID == link.UID {
			held = everNamed(h.claims[codeIn(domain, c)], id, before.at) && !h.hadGap(codeIn(domain, c))
		}
		if held && wants(link, claim.object) && !has(domain, listed(link), codeIn(domain, c)) {
			violated(noDrift, c, "dropped "+c+", which it holds and wants")
		}
	}
	return violations
}

// hadGap reports whether a code's claim was ever deleted. A controller may then have seen none.
func (h *history) hadGap(c codeID) bool {
	return slices.ContainsFunc(h.claims[c], func(r revision[v1.CodeClaim]) bool { return r.object == nil })
}

func everNamed(claim timeline[v1.CodeClaim], link v1.LinkReference, before int) bool {
	return slices.ContainsFunc(claim, func(r revision[v1.CodeClaim]) bool {
		return r.at < before && r.object != nil && r.object.Spec.Link == link
	})
}

// wrongAnswers appends a violation for each redirect to a link that never owned the code. A redirector's
// cache may lag, so a redirect to any earlier owner counts as right. So does one to an owner that was lost
// with etcd, but only until the redirectors have said that they have read everything again.
func (h *history) wrongAnswers(answers map[answer]bool, violations []violation) []violation {
	h.mu.Lock()
	defer h.mu.Unlock()
	for a := range answers {
		// A link's copy has the same target, which names the old link.
		successor := v1.LinkReference{Namespace: h.transfers[a.link], Name: a.link.Name}
		if !everNamed(h.claims[a.code], a.link, endOfTime) && !everNamed(h.claims[a.code], successor, endOfTime) && (a.afterRewind || !everNamed(h.lost.claims[a.code], a.link, endOfTime)) {
			detail := fmt.Sprintf("%s led to %s, which its claim has never named", a.code.url(), nameOf(a.link))
			violations = append(violations, violation{noStrangers, detail, []string{a.code.key, nameOf(a.link)}})
		}
	}
	return violations
}

func (h *history) takeOvers() int {
	return h.claimChanges(func(before, after v1.LinkReference) bool {
		return before != after && before.Namespace == after.Namespace
	})
}

// claimChanges counts the updates of claims whose old and new owners match.
func (h *history) claimChanges(matches func(before, after v1.LinkReference) bool) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, claims := range h.claims {
		for i := 1; i < len(claims); i++ {
			if claims[i-1].object != nil && claims[i].object != nil && matches(claims[i-1].object.Spec.Link, claims[i].object.Spec.Link) {
				n++
			}
		}
	}
	return n
}

func reasonOf(link *v1.ShortLink) string {
	for _, condition := range link.Status.Conditions {
		if condition.Type == v1.ConditionReady {
			return condition.Reason
		}
	}
	return ""
}
