//go:build e2e

package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// This file has the steps that the kustomize specs and the Helm specs share.

var defaultDomain = &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}}

func createNamespace(ctx context.Context) string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shortlink-e2e-", Labels: map[string]string{"shortlink.dev/e2e": "true"}}}
	Expect(cluster.Client.Create(ctx, namespace)).To(Succeed())
	return namespace.Name
}

// removeEverything restores the cluster to how the suite found it. The workloads must be removed first.
func removeEverything(ctx context.Context) {
	GinkgoHelper()
	runMake(ctx, "uninstall", "DELETE_ALL_LINKS=yes")
	kubectl(ctx, "delete", "namespaces", "--selector=shortlink.dev/e2e", "--wait=false")
	kubectl(ctx, "delete", "namespace", system, "--ignore-not-found")
	kubectl(ctx, "delete", "namespaces", "--selector=shortlink.dev/e2e")
}

func pods(ctx context.Context, labels client.MatchingLabels) []corev1.Pod {
	GinkgoHelper()
	var list corev1.PodList
	Expect(cluster.Client.List(ctx, &list, client.InNamespace(system), labels)).To(Succeed())
	return list.Items
}

func podNames(ctx context.Context) []string {
	GinkgoHelper()
	return namesOf(pods(ctx, nil))
}

func namesOf(pods []corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}

func awaitRollouts(ctx context.Context) {
	GinkgoHelper()
	for _, name := range []string{"shortlink-controller", "shortlink-redirector"} {
		kubectl(ctx, "rollout", "status", "deployment/"+name, "--namespace", system, "--timeout", rolloutTimeout.String())
	}
}

// applyFirstLink does what the README tells a new user to do.
func applyFirstLink(ctx context.Context, namespace string) {
	GinkgoHelper()
	pipe(ctx, `
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata: {name: handbook}
spec: {target: "https://example.com/handbook", code: handbook}
---
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata: {name: generated}
spec: {target: "https://example.com/generated"}
`, "kubectl", "apply", "--namespace", namespace, "--filename=-")
	kubectl(ctx, "wait", "--for=condition=Ready", "shortlink/handbook", "shortlink/generated", "--namespace", namespace, "--timeout", rolloutTimeout.String())
	Expect(targets(ctx, namespace)).To(And(HaveLen(2), HaveKey(baseURL+"/handbook")))
	expectRedirects(targets(ctx, namespace))
}

// targets maps the short URL of each link in a namespace to its target.
func targets(ctx context.Context, namespace string) map[string]string {
	GinkgoHelper()
	byURL := map[string]string{}
	for _, link := range cluster.WaitAllReady(ctx, namespace, rolloutTimeout) {
		byURL[link.Status.URL] = link.Spec.Target
	}
	Expect(byURL).NotTo(BeEmpty())
	return byURL
}

func expectRedirects(byURL map[string]string) {
	GinkgoHelper()
	for url, target := range byURL {
		Eventually(ingress.Visiting(url)).Should(harness.RedirectTo(target), url)
	}
}

// expectSeamlessReplacement calls replace, which must start a rollout of both Deployments, and checks that no
// request fails. Traffic goes on until the last old pod has exited, since that is when requests are most easily lost.
func expectSeamlessReplacement(ctx context.Context, namespace string, replace func()) {
	GinkgoHelper()
	old := podNames(ctx)
	Expect(old).To(HaveLen(4))
	defer logEndpoints(ctx)()
	traffic := startTraffic(ctx, targets(ctx, namespace))
	defer traffic.halt()
	replace()
	awaitRollouts(ctx)
	Eventually(podNames).WithContext(ctx).WithTimeout(rolloutTimeout).Should(And(HaveLen(4), Not(ContainElement(BeElementOf(old)))))
	requests, err := traffic.stop()
	Expect(err).NotTo(HaveOccurred())
	Expect(requests).To(BeNumerically(">", 200))
	AddReportEntry("requests, none of which failed", requests)
	for _, pod := range pods(ctx, nil) {
		Expect(pod.Status.ContainerStatuses).To(HaveEach(HaveField("RestartCount", BeZero())), pod.Name)
	}
}

// expectReinstallKeepsLinks checks that every short URL, the key and the counters are the same after an uninstall and a new install.
func expectReinstallKeepsLinks(ctx context.Context, namespace string, uninstall, install func()) {
	GinkgoHelper()
	state := func() string {
		return kubectl(ctx, "get", "secret/shortlink-key", "linkdomain/default", "--namespace", system, "-o=jsonpath={.items[*].metadata.uid}")
	}
	counters := func() string { return kubectl(ctx, "get", "configmaps", "--namespace", system, "-o=name") }
	before, stateBefore, countersBefore := targets(ctx, namespace), state(), counters()
	Expect(countersBefore).To(ContainSubstring("shortlink-counter-"))

	By("uninstalling")
	uninstall()
	Eventually(podNames).WithContext(ctx).WithTimeout(rolloutTimeout).Should(BeEmpty())
	Expect(kubectl(ctx, "get", "deployments,services,ingresses,clusterroles,clusterrolebindings", "--namespace", system, "-o=name")).
		NotTo(ContainSubstring("/shortlink"))
	Expect(counters()).To(Equal(countersBefore))

	By("installing again")
	install()
	Expect(state()).To(Equal(stateBefore))
	expectRedirects(before)
	Expect(targets(ctx, namespace)).To(Equal(before))

	By("making a new link, whose code no old one has")
	fresh := cluster.CreateReady(ctx, harness.Link(defaultDomain, namespace, "after-reinstall", "https://example.com/new"))
	Expect(before).NotTo(HaveKey(fresh.Status.URL))
	expectRedirects(map[string]string{fresh.Status.URL: fresh.Spec.Target})
}

func scaleControllers(ctx context.Context, replicas int) {
	GinkgoHelper()
	kubectl(ctx, "scale", "deployment/shortlink-controller", "--namespace", system, fmt.Sprint("--replicas=", replicas))
	awaitRollouts(ctx)
	Eventually(func() []corev1.Pod {
		return pods(ctx, client.MatchingLabels{"app.kubernetes.io/component": "controller"})
	}).Should(HaveLen(replicas))
}
