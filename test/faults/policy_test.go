package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// This file has what an administrator does: change who may use a domain, and release codes.
//
// The selector of selectiveDomain always matches two of the three users' namespaces. So some links are
// refused at every moment, including at the end, when every link is checked.

const (
	// teamLabel is the label by which namespaces are selected. Its values are the users' namespaces' names, in any order.
	teamLabel = "team"
	// outsider is a namespace that has links in selectiveDomain, and that no selector ever matches.
	outsider = "grey"
)

func selecting(teams []string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: teamLabel, Operator: metav1.LabelSelectorOpIn, Values: teams}}}
}

func (w *world) createOutsider(ctx context.Context) {
	Expect(w.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: outsider}})).To(Succeed())
	u := &user{world: w, namespace: outsider, rng: w.rng(outsider)}
	Expect(u.create(ctx, "generated", v1.ShortLinkSpec{Domain: selectiveDomain})).To(Succeed())
	Expect(u.create(ctx, "declared", v1.ShortLinkSpec{Domain: selectiveDomain, Code: "grey/x", RetiredCodes: []string{"grey-old"}})).To(Succeed())
}

func (w *world) currentDomain(ctx context.Context, name string) *v1.LinkDomain {
	d := &v1.LinkDomain{}
	Expect(w.client.Get(ctx, client.ObjectKey{Name: name}, d)).To(Succeed())
	return d
}

func (w *world) editDomain(ctx context.Context, name string, mutate func(*v1.LinkDomainSpec)) {
	d := w.currentDomain(ctx, name)
	patch := client.MergeFrom(d.DeepCopy())
	mutate(&d.Spec)
	Expect(w.client.Patch(ctx, d, patch)).To(Succeed())
}

func (w *world) teamOf(ctx context.Context, name string) string {
	namespace := &corev1.Namespace{}
	Expect(w.client.Get(ctx, client.ObjectKey{Name: name}, namespace)).To(Succeed())
	return namespace.Labels[teamLabel]
}

// changeSelector admits the team that was left out, in place of another.
func changeSelector(ctx context.Context, w *world, rng *rand.Rand) (change string) {
	w.editDomain(ctx, selectiveDomain, func(spec *v1.LinkDomainSpec) {
		leaving := pick(rng, spec.NamespaceSelector.MatchExpressions[0].Values)
		spec.NamespaceSelector = selecting(slices.DeleteFunc(slices.Clone(namespaces), func(team string) bool { return team == leaving }))
		change = "to leave out team " + leaving
	})
	return change
}

// swapLabels moves every namespace's label on to the next namespace, so that another one is left out.
func swapLabels(ctx context.Context, w *world, _ *rand.Rand) string {
	var teams []string
	for _, name := range namespaces {
		teams = append(teams, w.teamOf(ctx, name))
	}
	teams = append(teams[1:], teams[0])
	for i, name := range namespaces {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, teamLabel, teams[i]))
		Expect(w.client.Patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)).To(Succeed())
	}
	return fmt.Sprint(namespaces, " are in teams ", teams)
}

// toggleSharedPrefix takes the shared prefix out of one domain, and puts it back into the others. Every
// namespace then asks for a code under it, until one is refused.
func toggleSharedPrefix(ctx context.Context, w *world, rng *rand.Rand) string {
	without := pick(rng, slices.DeleteFunc(slices.Clone(domains), func(name string) bool { return w.currentDomain(ctx, name).Spec.SharedPrefixes == nil }))
	for _, name := range domains {
		w.editDomain(ctx, name, func(spec *v1.LinkDomainSpec) {
			if spec.SharedPrefixes = []string{sharedPrefix}; name == without {
				spec.SharedPrefixes = nil
			}
		})
	}
	// A replica whose cache still shows the prefix grants the code.
	Eventually(func() (reasons []string) {
		name := fmt.Sprint("nested-", rng.Uint32())
		for _, namespace := range namespaces {
			u := &user{world: w, namespace: namespace, rng: rng}
			Expect(u.create(ctx, name, v1.ShortLinkSpec{Domain: without, Code: sharedPrefix + "/" + namespace + "-" + name})).To(Succeed())
		}
		for _, namespace := range namespaces {
			reasons = append(reasons, w.history.awaitReason(ctx, v1.LinkReference{Namespace: namespace, Name: name}))
		}
		return reasons
	}).WithTimeout(time.Minute).Should(ContainElement(v1.ReasonCodeTaken))
	return "all but " + without + " have one"
}

// releaseClaims deletes the claims on codes that are in active use, whether or not their links still want
// them, and on the first segment that namespaces share. It spares the untouched links.
func releaseClaims(ctx context.Context, w *world, rng *rand.Rand) string {
	var released []string
	Eventually(func() int {
		name := pick(rng, domains)
		for _, c := range append(w.history.recentCodes(name, pick(rng, namespaces)), sharedPrefix) {
			if w.release(ctx, codeIn(name, c)) {
				released = append(released, c+" in "+name)
			}
		}
		return len(released)
	}).Should(BeNumerically(">=", 8))
	return fmt.Sprint(released)
}

// release deletes the claim on a code, and reports whether it did.
func (w *world) release(ctx context.Context, c codeID) bool {
	claim := w.history.announceRelease(c)
	if claim == nil {
		return false
	}
	err := w.client.Delete(ctx, &v1.CodeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}}, client.Preconditions{UID: &claim.UID})
	if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) { // The history may lag.
		Expect(err).NotTo(HaveOccurred())
	}
	return err == nil
}

// announceRelease returns the claim on a code, and notes that its deletion will be a release. It returns
// nil if there is no claim that may be released.
func (h *history) announceRelease(c codeID) *v1.CodeClaim {
	h.mu.Lock()
	defer h.mu.Unlock()
	claim := h.claims[c].now()
	if claim == nil || strings.HasPrefix(claim.Spec.Link.Name, untouchedPrefix) {
		return nil
	}
	h.releasing[claim.UID] = true
	return claim
}

func (h *history) claimedAfterRelease() (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, claims := range h.claims {
		for i := 1; i < len(claims); i++ {
			if claims[i-1].released {
				n++
			}
		}
	}
	return n
}

// refusals counts the times that a link went from being granted to being refused for a reason.
func (h *history) refusals(reason string) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, links := range h.links {
		for i := 1; i < len(links); i++ {
			before, after := links[i-1].object, links[i].object
			if before != nil && after != nil && reasonOf(before) == v1.ReasonGranted && reasonOf(after) == reason {
				n++
			}
		}
	}
	return n
}
