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

// reuseKey identifies the requests that may share a link: the same URL, domain and namespace.
type reuseKey struct {
	namespace string
	// digest is 128 bits of the SHA-256 of the domain, a line feed and the URL.
	// Links are named after it, so it is a stored format.
	digest string
}

func reuseKeyOf(req *request) reuseKey {
	sum := sha256.Sum256([]byte(req.domain + "\n" + req.longURL))
	return reuseKey{namespace: req.namespace, digest: hex.EncodeToString(sum[:16])}
}

// candidate is the name of a link to reuse or to create.
type candidate struct {
	name string
	// existed is true if a link of this name was once created. If it is absent now, somebody deleted
	// it, and creating it again would bring its code back.
	existed bool
}

// namer implements the Reuse modes by choosing the names of links.
type namer struct {
	mode   Reuse
	window time.Duration
	clock  clock.PassiveClock

	mu     sync.Mutex
	recent *lru.Cache // reuseKey to *recentLink
}

type recentLink struct {
	candidate
	asked time.Time
}

func newNamer(options Options) *namer {
	return &namer{mode: options.Reuse, window: options.ReuseWindow, clock: options.Clock, recent: lru.New(options.ReuseEntries)}
}

// propose returns the next name to try. rejected is the name that the previous attempt could not use.
func (n *namer) propose(key reuseKey, attempt int, rejected string) candidate {
	switch {
	case n.mode == ReuseRecent:
		return n.proposeRecent(key, rejected)
	case n.mode == ReuseNever:
		return candidate{name: randomName()}
	case attempt == 0:
		return candidate{name: "url-" + key.digest}
	}
	return candidate{name: fmt.Sprintf("url-%s-%d", key.digest, attempt)}
}

// proposeRecent records a name before its link exists, so that parallel requests share it.
func (n *namer) proposeRecent(key reuseKey, rejected string) candidate {
	n.mu.Lock()
	defer n.mu.Unlock()
	now, entry := n.clock.Now(), n.lookUp(key)
	if entry == nil || entry.name == rejected || now.Sub(entry.asked) > n.window {
		entry = &recentLink{candidate: candidate{name: randomName()}}
		n.recent.Add(key, entry)
	}
	entry.asked = now
	return entry.candidate
}

// confirm records that a proposed link was created.
func (n *namer) confirm(key reuseKey, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if entry := n.lookUp(key); entry != nil && entry.name == name {
		entry.existed = true
	}
}

func (n *namer) lookUp(key reuseKey) *recentLink {
	value, _ := n.recent.Get(key)
	entry, _ := value.(*recentLink)
	return entry
}

func randomName() string { return "url-" + strings.ToLower(rand.Text()) }
