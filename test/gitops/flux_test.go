package gitops_test

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("Flux, given the sample catalog,", Ordered, func() {
	var flux *ssa.ResourceManager
	var catalog []*unstructured.Unstructured
	waiting := ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: time.Minute, FailFast: true}

	apply := func(ctx context.Context, objects ...*unstructured.Unstructured) *ssa.ChangeSet {
		GinkgoHelper()
		changes, err := flux.ApplyAllStaged(ctx, objects, ssa.DefaultApplyOptions())
		Expect(err).NotTo(HaveOccurred())
		return changes
	}
	named := func(name string) *unstructured.Unstructured {
		return catalog[slices.IndexFunc(catalog, func(o *unstructured.Unstructured) bool { return o.GetName() == name })].DeepCopy()
	}

	BeforeAll(func(ctx context.Context) {
		poller := polling.NewStatusPoller(cluster.Client, cluster.Client.RESTMapper(), polling.Options{})
		flux = ssa.NewResourceManager(cluster.Client, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
		var err error
		catalog, err = utils.ReadObjects(strings.NewReader(kubectl(ctx, cluster, "kustomize", example("catalog/links"))))
		Expect(err).NotTo(HaveOccurred())
	})

	It("finds it healthy, with an expired link in it", func(ctx context.Context) {
		Expect(flux.WaitForSet(apply(ctx, catalog...).ToObjMetadataSet(), waiting)).To(Succeed())
		links := cluster.Links(ctx, "links")
		Expect(links).To(HaveLen(3))
		Expect(harness.Unready(links)).To(BeEmpty(), "Flux stopped waiting too soon")
		Expect(links).To(ContainElement(HaveField("Status.Conditions", ContainElement(HaveField("Reason", v1.ReasonExpired)))))
	})

	It("changes nothing on a second apply", func(ctx context.Context) {
		Expect(apply(ctx, catalog...).Entries).To(And(HaveLen(len(catalog)), HaveEach(HaveField("Action", ssa.UnchangedAction))))
	})

	It("fails fast on a code that is taken", func(ctx context.Context) {
		rival, pending := named("handbook"), named("handbook")
		rival.SetNamespace(cluster.Namespace(ctx))
		// This link stays in progress for ever, so the wait can only end early by failing fast.
		pending.SetNamespace(cluster.Namespace(ctx))
		Expect(unstructured.SetNestedField(pending.Object, "absent", "spec", "domain")).To(Succeed())

		err := flux.WaitForSet(apply(ctx, rival, pending).ToObjMetadataSet(), waiting)
		Expect(err).To(MatchError(And(HavePrefix("failed early"), ContainSubstring(rival.GetNamespace()+"/handbook status: 'Failed'"))))
		Expect(cluster.Links(ctx, rival.GetNamespace())).To(ConsistOf(
			HaveField("Status.Conditions", ContainElement(HaveField("Reason", v1.ReasonCodeTaken)))))
	})

	It("keeps a URL through a rename with pruning", func(ctx context.Context) {
		const url, target = "https://links.example.com/x7Kp2Q", "https://it.example.com/wifi"
		Eventually(redirector.Visiting(url)).Should(harness.RedirectTo(target))
		old, renamed := named("visitor-wifi"), named("visitor-wifi")
		renamed.SetName("guest-wifi")
		// A different target shows which of the two objects answers.
		Expect(unstructured.SetNestedField(renamed.Object, target+"/guests", "spec", "target")).To(Succeed())

		changes := apply(ctx, renamed)
		Expect(flux.DeleteAll(ctx, []*unstructured.Unstructured{old}, ssa.DefaultDeleteOptions())).To(
			HaveField("Entries", ConsistOf(HaveField("Action", ssa.DeletedAction))))
		// The first check may come before the controller has seen the old link deleted. Flux would retry
		// in that case too.
		Eventually(func() error { return flux.WaitForSet(changes.ToObjMetadataSet(), waiting) }).Should(Succeed())
		Eventually(redirector.Visiting(url)).Should(harness.RedirectTo(target + "/guests"))
	})
})
