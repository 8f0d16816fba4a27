package resolve

import (
	"cmp"
	"fmt"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// Each function here returns a refusal with the reason Blocked, or nil. Its message quotes the block's
// reason, so it is for a link's owner and never for a visitor.

// BlockOfCode says whether a block names a code. That stops this code, and not the link's others.
func BlockOfCode(blocks *block.Set, domain string, c Spelling, matching v1.CodeMatching) *route.Refusal {
	if blocks == nil || c.TooLong() {
		return nil
	}
	var buffer [v1.MaxCodeLength]byte
	if by := blocks.Code(domain, c.Text, c.AppendIgnoreCaseKey(buffer[:0]), matching); by != nil {
		return blockedBy(by, fmt.Sprintf("code %q", c.Text))
	}
	return nil
}

// BlockOfTargets says whether a block covers any of a link's targets. That stops all of its codes.
func BlockOfTargets(blocks *block.Set, link *route.Route) *route.Refusal {
	for field, url := range link.Targets() {
		if by := blocks.Target(url); by != nil {
			return blockedBy(by, field)
		}
	}
	return nil
}

// BlockOfLink says whether a block stops a link, or one of the given codes of it. link may be nil.
func BlockOfLink(blocks *block.Set, domain *route.Domain, link *route.Route, codes []string) (refusal *route.Refusal) {
	if link != nil {
		refusal = BlockOfTargets(blocks, link)
	}
	for _, c := range codes {
		refusal = cmp.Or(refusal, BlockOfCode(blocks, domain.Name, Spell(c), domain.Spec.CodeMatching))
	}
	return refusal
}

// BlockOfVisit says whether a block covers the Location that a visit's subpath or query has produced.
// That stops only this visit.
func BlockOfVisit(blocks *block.Set, visit *route.Request, redirect *route.Redirect) *route.Refusal {
	if visit.Subpath == "" && visit.Query == "" || redirect.Location == "" {
		return nil
	}
	if by := blocks.Location(redirect.Host, redirect.Location); by != nil {
		return blockedBy(by, "the URL that this subpath or query leads to")
	}
	return nil
}

// NotFoundLocation is the domain's method of that name, except that it never returns a blocked URL. A
// notFoundTarget often leads to an old shortener, whose links may need stopping too.
func NotFoundLocation(blocks *block.Set, domain *route.Domain, unknown string) (location string, ok bool) {
	if location, ok = domain.NotFoundLocation(unknown); !ok || blocks.Location(domain.NotFound.Host, location) != nil {
		return "", false
	}
	return location, true
}

func blockedBy(by *v1.LinkBlock, subject string) *route.Refusal {
	return route.Refuse(v1.ReasonBlocked, "%s is stopped by the block %s, for the reason %q: if that is a mistake, ask an administrator to remove the block",
		subject, by.Name, by.Spec.Reason)
}
