package faults_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	// restored is the label on a claim that the restore fault has created.
	restored = "restored"
	// forgedURL is the prefix of status.url in a status that a user has forged.
	forgedURL = "https://forged.test/"
)

// codeID is a code in a domain. All codes here are ASCII.
type codeID struct{ domain, key string }

func codeIn(domain, c string) codeID {
	if domain == ignoreCaseDomain {
		c = strings.ToLower(c)
	}
	return codeID{domain, c}
}

func idOf(link *v1.ShortLink) v1.LinkReference {
	return v1.LinkReference{Namespace: link.Namespace, Name: link.Name}
}

func nameOf(link v1.LinkReference) string { return link.Namespace + "/" + link.Name }

// revision is the state of an object from the resourceVersion at onwards. object is nil if it was deleted
// then. All kinds are stored in one etcd, so their resourceVersions can be compared like times.
type revision[T any] struct {
	at     int
	object *T
	// released is true if an administrator deleted the claim in order to release its code.
	released bool
}

// timeline is every revision of an object, in order.
type timeline[T any] []revision[T]

func (t timeline[T]) at(moment int) revision[T] {
	for _, r := range slices.Backward(t) {
		if r.at <= moment {
			return r
		}
	}
	return revision[T]{}
}

func (t timeline[T]) now() *T {
	if len(t) == 0 {
		return nil
	}
	return t[len(t)-1].object
}

// history records every revision of every link and claim. No faults are injected into its watches.
type history struct {
	stop func()

	mu     sync.Mutex
	links  map[v1.LinkReference]timeline[v1.ShortLink]
	claims map[codeID]timeline[v1.CodeClaim]
	// The fields below let users and visitors pick codes that are in active use. They hold the claims in
	// order of creation, the codes in order of appearing in a status, each link's first code, and the
	// links whose status is behind their spec.
	claimed      []*v1.CodeClaim
	listed       []codeID
	first        map[v1.LinkReference]codeID
	unreconciled map[v1.LinkReference]bool
	// releasing holds the UIDs of the claims that an administrator is about to delete.
	releasing map[types.UID]bool
	// transfers has the namespace that an administrator has moved each link to, or tried to.
	transfers map[v1.LinkReference]string
	// lost is what happened between a snapshot of etcd and its restore.
	lost lostFuture
}

func record(ctx context.Context, c client.WithWatch, trace *trace) *history {
	h := &history{
		links: map[v1.LinkReference]timeline[v1.ShortLink]{}, claims: map[codeID]timeline[v1.CodeClaim]{},
		first: map[v1.LinkReference]codeID{}, unreconciled: map[v1.LinkReference]bool{}, releasing: map[types.UID]bool{},
		transfers: map[v1.LinkReference]string{},
	}
	h.follow(ctx, c, trace)
	return h
}

// follow records every change from now on, until stop is called.
func (h *history) follow(ctx context.Context, c client.WithWatch, trace *trace) {
	ctx, cancel := context.WithCancel(ctx)
	var watches sync.WaitGroup
	h.stop = func() { cancel(); watches.Wait() }
	for _, list := range []client.ObjectList{&v1.ShortLinkList{}, &v1.CodeClaimList{}} {
		Eventually(func() error { return c.List(ctx, list) }).Should(Succeed())
		watcher, err := toolswatch.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return c.Watch(ctx, list, &client.ListOptions{Raw: &options})
			},
		})
		Expect(err).NotTo(HaveOccurred())
		watches.Go(func() {
			defer GinkgoRecover()
			for event := range watcher.ResultChan() {
				h.add(event, trace)
			}
			Expect(ctx.Err()).To(HaveOccurred(), "the history has a gap")
		})
	}
}

func (h *history) add(event watch.Event, trace *trace) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch object := event.Object.(type) {
	case *v1.ShortLink:
		id, spec, status := idOf(object), &object.Spec, &object.Status
		trace.note("@%s %s %s generation=%d domain=%s code=%s aliases=%v retired=%v status: of=%d code=%s aliases=%v url=%s %s",
			object.ResourceVersion, event.Type, nameOf(id), object.Generation, spec.Domain, spec.Code, spec.Aliases, spec.RetiredCodes,
			status.ObservedGeneration, status.Code, status.Aliases, status.URL, reasonOf(object))
		h.links[id] = append(h.links[id], revisionOf(event, object))
		if h.unreconciled[id] = true; event.Type == watch.Deleted || status.ObservedGeneration == object.Generation {
			delete(h.unreconciled, id)
		}
		for _, c := range status.Codes() {
			h.listed = append(h.listed, codeIn(spec.Domain, c))
		}
	case *v1.CodeClaim:
		id := codeIn(object.Spec.Domain, object.Spec.Code)
		trace.note("@%s %s claim on %s in %s for %s, %s, from %v", object.ResourceVersion, event.Type, id.key, id.domain, nameOf(object.Spec.Link), object.Spec.Origin, sourceOf(object))
		if len(h.claims[id]) == 0 && object.Spec.Origin != v1.OriginReserved {
			h.claimed = append(h.claimed, object)
			if _, found := h.first[object.Spec.Link]; !found {
				h.first[object.Spec.Link] = id
			}
		}
		r := revisionOf(event, object)
		if event.Type == watch.Deleted {
			r.released = h.releasing[object.UID]
			delete(h.releasing, object.UID)
		}
		h.claims[id] = append(h.claims[id], r)
	}
}

func revisionOf[T any, P interface {
	*T
	client.Object
}](event watch.Event, object P) revision[T] {
	at, err := strconv.Atoi(object.GetResourceVersion())
	Expect(err).NotTo(HaveOccurred())
	object.SetManagedFields(nil)
	if event.Type == watch.Deleted {
		return revision[T]{at: at}
	}
	return revision[T]{at: at, object: object}
}

// granted counts the codes that were claimed for a link, each once.
func (h *history) granted() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.claimed)
}

// backlog counts the links whose status is behind their spec.
func (h *history) backlog() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.unreconciled)
}

// reason returns the reason of a link's Ready condition, or "" if its status is behind its spec.
func (h *history) reason(id v1.LinkReference) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if link := h.links[id].now(); link != nil && !h.unreconciled[id] {
		return reasonOf(link)
	}
	return ""
}

// awaitReason is reason, after waiting for a status. It waits only a second, since the link's replica may be down.
func (h *history) awaitReason(ctx context.Context, id v1.LinkReference) string {
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Second, true, func(context.Context) (bool, error) { return h.reason(id) != "", nil })
	return h.reason(id)
}

// recentCodes returns the last few codes that a domain granted to a namespace, or to any namespace if that
// is "".
func (h *history) recentCodes(domain, namespace string) (codes []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, claim := range slices.Backward(h.claimed) {
		if claim.Spec.Domain == domain && (namespace == "" || claim.Spec.Link.Namespace == namespace) {
			if codes = append(codes, claim.Spec.Code); len(codes) == 6 {
				break
			}
		}
	}
	return codes
}

func (h *history) recentlyListed(rng *rand.Rand) (codeID, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.listed) == 0 {
		return codeID{}, false
	}
	return pick(rng, h.listed[max(0, len(h.listed)-30):]), true
}

func (h *history) firstCode(link v1.LinkReference) (codeID, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, found := h.first[link]
	return c, found
}
