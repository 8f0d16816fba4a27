package faults_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// untouchedLinks is the number of links that no user edits. They stand for printed URLs, which must work
// throughout.
const untouchedLinks = 6

// untouchedPrefix starts the names of those links.
const untouchedPrefix = "untouched-"

// untouchedLink returns the ith of those links. The first declares its code, and the others have generated
// ones.
func untouchedLink(i int) *v1.ShortLink {
	id := v1.LinkReference{Namespace: namespaces[i%len(namespaces)], Name: fmt.Sprint(untouchedPrefix, i)}
	link := &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name}, Spec: v1.ShortLinkSpec{Domain: stableDomain, Target: targetOf(id, 0)}}
	if i == 0 {
		link.Spec.Code = "printed"
	}
	return link
}

// answer records that a code redirected to a link.
type answer struct {
	code codeID
	link v1.LinkReference
	// afterRewind is the world's rewindOver at the start of the visit.
	afterRewind bool
}

// visits collects the redirects that were seen, and the violations that were noticed while the round ran.
type visits struct {
	mu       sync.Mutex
	answers  map[answer]bool
	reported []violation
}

func (v *visits) add(a answer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.answers == nil {
		v.answers = map[answer]bool{}
	}
	v.answers[a] = true
}

func (v *visits) report(b violation) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.reported = append(v.reported, b)
}

// all returns everything that was collected. Call it only after the visitor has stopped.
func (v *visits) all() (map[answer]bool, []violation) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.answers, v.reported
}

func (c codeID) url() string { return "https://" + c.domain + ".test/" + c.key }

// visit asks one redirector for a code that recently appeared in a status, and for an untouched link.
func (w *world) visit(rng *rand.Rand) {
	p := pick(rng, w.redirectors)
	afterRewind := w.rewindOver.Load()
	_, s := p.current()
	if s == nil || !s.ready() {
		return
	}
	if c, found := w.history.recentlyListed(rng); found {
		got, err := s.Visit(c.url())
		if parts := strings.Split(got.Location, "/"); err == nil && got.Location != "" {
			w.trace.count(redirects)
			w.visits.add(answer{c, v1.LinkReference{Namespace: parts[3], Name: parts[4]}, afterRewind})
		}
	}
	w.visitUntouched(p, untouchedLink(rng.IntN(untouchedLinks)))
}

// visitUntouched reports whether a redirector serves an untouched link.
func (w *world) visitUntouched(p *pod, link *v1.ShortLink) (served bool) {
	l, s := p.current()
	c, found := w.history.firstCode(idOf(link))
	if !found || s == nil || !s.ready() {
		return false
	}
	_, before := p.served.Load(c)
	got, err := s.Visit(c.url())
	if served = got.Location == link.Spec.Target; served {
		w.trace.count(untouchedVisits)
		p.served.Store(c, true)
	} else if before && s.ready() {
		w.visits.report(violation{noDrift, fmt.Sprintf("%s stopped redirecting %s to %s: status %d, Location %q, error %v",
			l.name, c.url(), link.Spec.Target, got.Status, got.Location, err), []string{c.key, nameOf(idOf(link))}})
	}
	return served
}
