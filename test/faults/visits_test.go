package faults_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// keepsakes is how many links nobody edits. Their URLs are in print.
const keepsakes = 6

// keepsake returns one of them. The first declares its code.
func keepsake(i int) *v1.ShortLink {
	id := v1.LinkReference{Namespace: namespaces[i%len(namespaces)], Name: fmt.Sprint("keepsake-", i)}
	link := &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name}, Spec: v1.ShortLinkSpec{Domain: steady, Target: targetOf(id, 0)}}
	if i == 0 {
		link.Spec.Code = "printed"
	}
	return link
}

// answer is where a code once led a visitor.
type answer struct {
	code codeID
	link v1.LinkReference
}

// visits holds what was seen of the programs from outside.
type visits struct {
	mu         sync.Mutex
	answers    map[answer]bool
	complaints []breach
}

func (v *visits) add(a answer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.answers == nil {
		v.answers = map[answer]bool{}
	}
	v.answers[a] = true
}

func (v *visits) complain(b breach) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.complaints = append(v.complaints, b)
}

// all may be called once the visitor has stopped.
func (v *visits) all() (map[answer]bool, []breach) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.answers, v.complaints
}

func (c codeID) url() string { return "https://" + c.domain + ".test/" + c.key }

// visit asks a redirector for a keepsake, and for a code that was just in some status.
func (w *world) visit(dice *rand.Rand) {
	p := pick(dice, w.redirectors)
	l, s := p.current()
	if s == nil || !s.ready() {
		return
	}
	if c, found := w.history.recentlyListed(dice); found {
		got, err := s.Visit(c.url())
		if parts := strings.Split(got.Location, "/"); err == nil && got.Location != "" {
			w.trace.count(redirects)
			w.visits.add(answer{c, v1.LinkReference{Namespace: parts[3], Name: parts[4]}})
		}
	}

	link := keepsake(dice.IntN(keepsakes))
	c, found := w.history.firstCode(idOf(link))
	if !found {
		return
	}
	got, err := s.Visit(c.url())
	if _, before := p.served.Load(c); got.Location == link.Spec.Target {
		w.trace.count(keepsakeVisits)
		p.served.Store(c, true)
	} else if before && s.ready() {
		w.visits.complain(breach{noDrift, fmt.Sprintf("%s stopped redirecting %s to %s: status %d, Location %q, error %v",
			l.name, c.url(), link.Spec.Target, got.Status, got.Location, err), []string{c.key, nameOf(idOf(link))}})
	}
}
