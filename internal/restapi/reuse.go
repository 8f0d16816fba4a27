package restapi

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
)

// Reuse says what shortening a URL again, in the same domain and namespace, returns.
type Reuse string

// The modes. Only a link that is still active and has that target is reused.
const (
	// ReuseAlways returns the same link, from any replica.
	ReuseAlways Reuse = "always"
	// ReuseRecent returns the same link if this process was asked for it within the window.
	ReuseRecent Reuse = "recent"
	// ReuseNever returns a new link.
	ReuseNever Reuse = "never"
)

// subject is a URL in a domain and a namespace.
type subject struct {
	namespace string
	// digest is 128 bits of the SHA-256 of the domain, a line feed and the URL.
	// Links are named after it, so it is a stored format.
	digest string
}

func subjectOf(req *request) subject {
	sum := sha256.Sum256([]byte(req.domain + "\n" + req.longURL))
	return subject{namespace: req.namespace, digest: hex.EncodeToString(sum[:16])}
}

// candidate is the name of a link to reuse or to create.
type candidate struct {
	name string
	// existed says that the link, if absent, was deleted: creating it again would revive its code.
	existed bool
}

// namer carries out a Reuse by choosing the names of links.
type namer struct {
	mode   Reuse
	window time.Duration
	clock  clock.PassiveClock

	mu     sync.Mutex
	recent *lru.Cache // subject to *recentLink
}

type recentLink struct {
	candidate
	asked time.Time
}

func newNamer(options Options) *namer {
	return &namer{mode: options.Reuse, window: options.ReuseWindow, clock: options.Clock, recent: lru.New(options.ReuseEntries)}
}

// propose returns the next name to try. unfit is that of the attempt before.
func (n *namer) propose(s subject, attempt int, unfit string) candidate {
	switch {
	case n.mode == ReuseRecent:
		return n.proposeRecent(s, unfit)
	case n.mode == ReuseNever:
		return candidate{name: randomName()}
	case attempt == 0:
		return candidate{name: "url-" + s.digest}
	}
	return candidate{name: fmt.Sprintf("url-%s-%d", s.digest, attempt)}
}

// proposeRecent records a name before its link exists, so that parallel requests share it.
func (n *namer) proposeRecent(s subject, unfit string) candidate {
	n.mu.Lock()
	defer n.mu.Unlock()
	now, entry := n.clock.Now(), n.lookUp(s)
	if entry == nil || entry.name == unfit || now.Sub(entry.asked) > n.window {
		entry = &recentLink{candidate: candidate{name: randomName()}}
		n.recent.Add(s, entry)
	}
	entry.asked = now
	return entry.candidate
}

// confirm records that a proposed link was created.
func (n *namer) confirm(s subject, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if entry := n.lookUp(s); entry != nil && entry.name == name {
		entry.existed = true
	}
}

func (n *namer) lookUp(s subject) *recentLink {
	value, _ := n.recent.Get(s)
	entry, _ := value.(*recentLink)
	return entry
}

func randomName() string { return "url-" + strings.ToLower(rand.Text()) }
