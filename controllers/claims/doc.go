// Package claims decides who owns a code.
//
// The invariant: a code in a domain has at most one CodeClaim, because the
// claim's name is derived from both and the API server creates a name once. A
// claim is never deleted or moved to another namespace here. It passes from
// one link to another only by a conditional update, after a live read has shown
// that its holder no longer wants it. A refusal needs no live read: if the cache
// was stale, the event that corrects it queues the refused link again.
//
// Nothing rests on a cache being fresh or on a replica being alone. These
// broken states are expected, and the next Grant repairs each:
//
//   - A claim names a link whose status lacks the code, after a crash or a
//     restore: claims are found by the link's name, and the status is rebuilt.
//   - A create was carried out but its reply was lost, or the cache does not show
//     it yet: the Ledger remembers the attempt, and reads that claim live.
//   - A status lists a code that has no claim, after a partial restore: the code
//     is claimed again if it is free, and dropped if it is not.
//   - A status lists another link's code, forged or stale: it is dropped. The
//     redirector never served it.
//   - Two replicas each generated a code for one link: both are kept and served.
//
// An administrator's transfer moves claims to another namespace. While a claim
// names a link as the one that it comes from, Grant fails for that link with
// ErrTransferring, so that the link keeps its status and gets no new code.
package claims
