package manifests_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shortlink-operator/shortlink/hack/local"
)

// tryApply has the API server validate an object without storing it. An unknown field is an error.
func tryApply(ctx context.Context, object *unstructured.Unstructured) error {
	return cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()),
		client.FieldOwner("manifests"), client.ForceOwnership, client.DryRunAll)
}

var _ = DescribeTableSubtree("What is rendered by", func(render renderer) {
	var objects rendering
	BeforeEach(func(ctx context.Context) { objects = render(ctx) })

	It("is accepted by the API server, with the real schemas of other projects' kinds", func(ctx context.Context) {
		installForeignCRDs(ctx)
		for key, object := range objects {
			Expect(tryApply(ctx, object)).To(Succeed(), key)
		}

		By("refusing a misspelt field, which shows that the schemas are in force")
		for _, key := range []string{"HTTPRoute/shortlink", "ServiceMonitor/shortlink", "PrometheusRule/shortlink"} {
			Expect(objects[key]).NotTo(BeNil(), key)
			Expect(unstructured.SetNestedField(objects[key].Object, "x", "spec", "misspelt")).To(Succeed())
			Expect(tryApply(ctx, objects[key])).To(MatchError(ContainSubstring("misspelt")), key)
		}
	})

	It("has pods that Pod Security admits as restricted", func(ctx context.Context) {
		for _, deployment := range objects.deployments() {
			pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
			pod.Namespace, pod.Name = local.Namespace, deployment.Name
			Expect(cluster.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())

			By("refusing " + pod.Name + " without its security context")
			pod.Spec.Containers[0].SecurityContext = nil
			Expect(cluster.Client.Create(ctx, pod, client.DryRunAll)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
		}
	})

	It("sets GOMEMLIMIT below each memory limit, and keeps a replica of each server running while a node is drained", func() {
		for _, deployment := range objects.deployments() {
			container := deployment.Spec.Template.Spec.Containers[0]
			var goLimit corev1.EnvVar
			Expect(container.Env).To(ContainElement(HaveField("Name", "GOMEMLIMIT"), &goLimit))
			bytes := resource.MustParse(strings.TrimSuffix(goLimit.Value, "B"))
			Expect(bytes.AsApproximateFloat64() / container.Resources.Limits.Memory().AsApproximateFloat64()).To(BeNumerically("~", 0.8, 0.01))

			Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
			budget := as[policyv1.PodDisruptionBudget](objects, "PodDisruptionBudget/"+deployment.Name)
			Expect(budget.Spec.Selector).To(Equal(deployment.Spec.Selector))
			Expect(budget.Spec.MaxUnavailable.IntValue()).To(Equal(1))
		}
	})
},
	Entry("kustomize", renderer(kustomized)),
	Entry("the chart", templated(components)),
	Entry("the chart, customised", templated(components, customised)),
)
