package faults_test

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// The checks in this file and in settled_test.go restate the rules, and share no code with the product.

// The promises.
const (
	oneOwner    = "one owner"
	noStrangers = "no strangers"
	noDrift     = "no drift"
	cheapClicks = "cheap clicks"
	trueStatus  = "a status is true"
	settles     = "everything settles"
)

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

// brokenPromises judges every revision of every claim and link.
func (h *history) brokenPromises() (breaches []breach) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c, claims := range h.claims {
		var last revision[v1.CodeClaim]
		for i, r := range claims {
			if r.object == nil {
				continue
			}
			if i > 0 {
				breaches = append(breaches, h.judgeClaim(c, last, r, claims[i-1].object == nil)...)
			}
			last = r
		}
	}
	for _, links := range h.links {
		for i := 1; i < len(links); i++ {
			before, after := links[i-1].object, links[i].object
			if before != nil && after != nil && before.Generation == after.Generation && !strings.HasPrefix(after.Status.URL, forgedURL) {
				breaches = append(breaches, h.judgeStatus(links[i-1], links[i])...)
			}
		}
	}
	return breaches
}

func (h *history) judgeClaim(c codeID, before, after revision[v1.CodeClaim], deletedBetween bool) []breach {
	from, to := before.object.Spec.Link, after.object.Spec.Link
	broke := func(promise, how string) []breach {
		detail := fmt.Sprintf("@%d code %s in %s went from %s to %s, %s", after.at, c.key, c.domain, nameOf(from), nameOf(to), how)
		return []breach{{promise, detail, []string{c.key, nameOf(from), nameOf(to)}}}
	}
	_, byRestore := after.object.Labels[restored]
	switch {
	case before.object.Name != after.object.Name:
		return broke(oneOwner, "by a second claim")
	case deletedBetween && (!byRestore || from != to):
		return broke(noStrangers, "by a claim that was made again")
	case deletedBetween:
		return nil
	case from.Namespace != to.Namespace:
		return broke(noStrangers, "in another namespace")
	case after.object.Spec.Origin != v1.OriginDeclared:
		return broke(noStrangers, "and was not declared")
	case !slices.ContainsFunc(h.links[to], func(r revision[v1.ShortLink]) bool { return r.at < after.at && wants(r.object, after.object) }):
		return broke(noDrift, "which had never declared it")
	case from.Name != "" && h.wantedThroughout(before.object, before.at, after.at):
		return broke(noDrift, "while its holder wanted it")
	}
	return nil
}

func (h *history) wantedThroughout(claim *v1.CodeClaim, from, to int) bool {
	holder := h.links[claim.Spec.Link]
	return wants(holder.at(from).object, claim) &&
		!slices.ContainsFunc(holder, func(r revision[v1.ShortLink]) bool { return from < r.at && r.at < to && !wants(r.object, claim) })
}

// judgeStatus judges one write of a controller's.
func (h *history) judgeStatus(before, after revision[v1.ShortLink]) (breaches []breach) {
	link, id, domain := after.object, idOf(after.object), after.object.Spec.Domain
	broke := func(promise, c, how string) {
		breaches = append(breaches, breach{promise, fmt.Sprintf("@%d the status of %s %s", after.at, nameOf(id), how), []string{nameOf(id), c}})
	}
	if link.Status.ObservedGeneration != link.Generation {
		broke(trueStatus, "", fmt.Sprintf("was made for generation %d and written over %d", link.Status.ObservedGeneration, link.Generation))
	}
	for _, c := range listed(link) {
		// A link that is refused keeps the codes that it showed, whatever they were.
		kept := reasonOf(link) != v1.ReasonGranted && slices.Contains(listed(before.object), c)
		if !kept && !h.everNamed(codeIn(domain, c), id, after.at) {
			broke(oneOwner, c, "lists "+c+", whose claim has never named it")
		}
	}
	for _, c := range listed(before.object) {
		claim := h.claims[codeIn(domain, c)].at(after.at)
		held := claim.object != nil && claim.at < before.at && claim.object.Spec.Link == id
		if held && wants(link, claim.object) && !has(domain, listed(link), codeIn(domain, c)) {
			broke(noDrift, c, "dropped "+c+", which it holds and wants")
		}
	}
	return breaches
}

func (h *history) everNamed(c codeID, link v1.LinkReference, before int) bool {
	return slices.ContainsFunc(h.claims[c], func(r revision[v1.CodeClaim]) bool {
		return r.at < before && r.object != nil && r.object.Spec.Link == link
	})
}

// wrongAnswers adds to what visitors complained of. A redirector may lag, so an answer is right if it ever was.
func (h *history) wrongAnswers(answers map[answer]bool, breaches []breach) []breach {
	h.mu.Lock()
	defer h.mu.Unlock()
	for a := range answers {
		if !h.everNamed(a.code, a.link, 1<<62) {
			detail := fmt.Sprintf("%s led to %s, which its claim has never named", a.code.url(), nameOf(a.link))
			breaches = append(breaches, breach{noStrangers, detail, []string{a.code.key, nameOf(a.link)}})
		}
	}
	return breaches
}

func (h *history) takeOvers() (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, claims := range h.claims {
		for i := 1; i < len(claims); i++ {
			if claims[i-1].object != nil && claims[i].object != nil {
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
