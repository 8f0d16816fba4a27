package restapi

import (
	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

const (
	// maxMessageBytes is as much of a condition's message as an error passes on to the caller.
	maxMessageBytes = 1024
	// These are the average costs of a record's entries in the maps of its informer.
	linkEntryBytes  = 50
	claimEntryBytes = 40
)

// records says what the catalog keeps of links and claims.
var records = watch.Records[v1.ShortLink, v1.CodeClaim]{
	Link: func(link *v1.ShortLink) *v1.ShortLink {
		return watch.KeepLink(link, v1.ShortLinkStatus{
			ObservedGeneration: link.Status.ObservedGeneration, Code: link.Status.Code, Aliases: link.Status.Aliases, Target: link.Status.Target,
			Conditions: watch.KeepConditions(link.Status.Conditions, maxMessageBytes),
		})
	},
	Stub: func(link *v1.ShortLink) *v1.ShortLink {
		stub := watch.LinkStub(link, watch.CodeBytes(link))
		stub.Status.Conditions = nil
		return stub
	},
	LinkBytes: func(link *v1.ShortLink) int {
		return watch.SizeOf(link) + linkEntryBytes + len(link.Namespace) + len(link.Name)
	},
	Claim:      watch.KeepClaim,
	ClaimBytes: func(claim *v1.CodeClaim) int { return watch.SizeOf(claim) + claimEntryBytes },
}
