package harness

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Conditions and reasons are spelled out in the suites, and not taken from api/v1, because they are
// the public contract: renaming one must fail a test.
var (
	passingReasons = []string{"DomainNotFound", "DomainNotReady", "TargetNotFound"}
	stalledReasons = []string{
		"CodeTaken", "CodeRequired", "CodeLimitReached", "InvalidCode", "InvalidTarget", "TargetNotAllowed", "NamespaceNotAllowed", "Blocked",
	}
	inactiveReasons = []string{"Scheduled", "Expired", "Disabled", "NotServed"}
)

// HaveCondition matches a list of conditions that has the given one.
func HaveCondition(conditionType string, status metav1.ConditionStatus) types.GomegaMatcher {
	return ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status)))
}

// CheckStatus asserts what holds of every status that the controller writes. The Wait functions
// call it on each link that they return.
func CheckStatus(link *v1.ShortLink) {
	GinkgoHelper()
	key, status := client.ObjectKeyFromObject(link), link.Status
	for _, condition := range status.Conditions {
		Expect(condition.ObservedGeneration).To(Equal(status.ObservedGeneration), "%s: the generation of %s", key, condition.Type)
	}
	Expect(status.Aliases).NotTo(ContainElement(status.Code), "%s: the code is not also an alias", key)

	ready := meta.FindStatusCondition(status.Conditions, "Ready")
	Expect(ready).NotTo(BeNil(), "%s: Ready is always present", key)
	if ready.Status == metav1.ConditionTrue {
		Expect(status.Code).NotTo(BeEmpty(), "%s: a Ready link has a code", key)
		Expect(status.URL).NotTo(BeEmpty(), "%s: a Ready link has a URL", key)
	} else {
		Expect(ready.Reason).To(BeElementOf(slices.Concat(passingReasons, stalledReasons)), "%s: why it is not Ready", key)
		Expect(ready.Message).NotTo(BeEmpty(), "%s: a refusal says what to change", key)
	}

	stalled := meta.FindStatusCondition(status.Conditions, "Stalled")
	if ready.Status != metav1.ConditionTrue && slices.Contains(stalledReasons, ready.Reason) {
		Expect(stalled).To(And(HaveField("Status", metav1.ConditionTrue), HaveField("Reason", ready.Reason)), "%s: Stalled repeats Ready", key)
	} else {
		Expect(stalled).To(BeNil(), "%s: Stalled is absent unless a person is needed", key)
	}

	active := meta.FindStatusCondition(status.Conditions, "Active")
	Expect(active).NotTo(BeNil(), "%s: Active is always present", key)
	if active.Status == metav1.ConditionTrue {
		Expect(active.Reason).To(Equal("Redirecting"), "%s: why it is Active", key)
	} else {
		Expect(active.Reason).To(BeElementOf(inactiveReasons), "%s: why it is not Active", key)
	}
}

// IsReady reports whether a link's current spec is Ready.
func IsReady(link *v1.ShortLink) bool {
	return link.Status.ObservedGeneration == link.Generation && meta.IsStatusConditionTrue(link.Status.Conditions, "Ready")
}

// ReadyMessage returns the message of a link's Ready condition.
func ReadyMessage(link *v1.ShortLink) string {
	if ready := meta.FindStatusCondition(link.Status.Conditions, "Ready"); ready != nil {
		return ready.Message
	}
	return ""
}

// WaitReady returns a link once its current spec is Ready.
func (c *Cluster) WaitReady(ctx context.Context, link *v1.ShortLink) *v1.ShortLink {
	GinkgoHelper()
	return c.waitFor(ctx, link, HaveCondition("Ready", metav1.ConditionTrue))
}

// WaitRefused returns a link once its current spec is not Ready, for the given reason.
func (c *Cluster) WaitRefused(ctx context.Context, link *v1.ShortLink, reason string) *v1.ShortLink {
	GinkgoHelper()
	return c.waitFor(ctx, link, ContainElement(And(
		HaveField("Type", "Ready"), HaveField("Status", metav1.ConditionFalse), HaveField("Reason", reason))))
}

// WaitAllReady returns the links of a namespace once all of them are Ready.
func (c *Cluster) WaitAllReady(ctx context.Context, namespace string, within time.Duration) []v1.ShortLink {
	GinkgoHelper()
	var links []v1.ShortLink
	// A long wait means many links, and listing those often would starve the controllers.
	Eventually(func() []string {
		links = c.Links(ctx, namespace)
		return Unready(links)
	}).WithTimeout(within).WithPolling(max(250*time.Millisecond, within/200)).Should(BeEmpty())
	for i := range links {
		CheckStatus(&links[i])
	}
	return links
}

// Unready returns the name and the message of each link that is not Ready.
func Unready(links []v1.ShortLink) []string {
	var unready []string
	for i := range links {
		if !IsReady(&links[i]) {
			unready = append(unready, links[i].Name+": "+ReadyMessage(&links[i]))
		}
	}
	return unready
}

func (c *Cluster) waitFor(ctx context.Context, link *v1.ShortLink, conditions types.GomegaMatcher) *v1.ShortLink {
	GinkgoHelper()
	var current *v1.ShortLink
	Eventually(func(g Gomega) {
		current = &v1.ShortLink{}
		g.Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(link), current)).To(Succeed())
		g.Expect(current.Status.ObservedGeneration).To(Equal(current.Generation), "%s: the observed generation", link.Name)
		g.Expect(current.Status.Conditions).To(conditions)
	}).Should(Succeed())
	CheckStatus(current)
	return current
}
